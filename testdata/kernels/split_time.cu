// Splits signed milliseconds into days, hours, minutes and seconds, dividing by constants.
extern "C" __global__ void split_time(const long long* millis, int4* parts, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int seconds = millis[i] % 86400000 / 1000;
  parts[i] = make_int4(millis[i] / 86400000, seconds / 3600, seconds / 60 % 60, seconds % 60);
}
