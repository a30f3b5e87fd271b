// The 64-point Fourier transform of each row, radix 2 in shared memory; 32 threads.
extern "C" __global__ void fft64(const float2* x, float2* y) {
  __shared__ float2 cell[64];
  unsigned t = threadIdx.x;
  for (unsigned e = t; e < 64; e += 32) cell[e] = x[blockIdx.x * 64 + (__brev(e) >> 26)];
  for (unsigned span = 1; span < 64; span *= 2) {
    __syncthreads();
    unsigned k = t % span, low = t / span * 2 * span + k;
    float s, c;
    sincospif(-(float)k / span, &s, &c);
    float2 a = cell[low], b = cell[low + span];
    float2 turned = make_float2(b.x * c - b.y * s, b.x * s + b.y * c);
    cell[low] = make_float2(a.x + turned.x, a.y + turned.y);
    cell[low + span] = make_float2(a.x - turned.x, a.y - turned.y);
  }
  __syncthreads();
  for (unsigned e = t; e < 64; e += 32) y[blockIdx.x * 64 + e] = cell[e];
}
