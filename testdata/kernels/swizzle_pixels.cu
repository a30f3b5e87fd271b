// Turns RGBA to BGRA, and takes alpha from a second image, with byte permutes.
extern "C" __global__ void swizzle_pixels(const unsigned* rgba, const unsigned* mask,
                                          unsigned* bgra, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  bgra[i] = __byte_perm(rgba[i], mask[i], 0x7012);
}
