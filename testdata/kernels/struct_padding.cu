// y = x * gain + bias, negated on request; the options are a struct with padding in it.
struct Options {
  signed char negate;
  double gain;
  short bias;
  float* y;
  int n;
};
extern "C" __global__ void struct_padding(const float* x, Options options) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= options.n) return;
  double v = x[i] * options.gain + options.bias;
  options.y[i] = options.negate ? -v : v;
}
