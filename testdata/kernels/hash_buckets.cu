// Mixes each 64-bit key, then maps it to a bucket by the high half of a product.
extern "C" __global__ void hash_buckets(const unsigned long long* keys, unsigned long long* bucket,
                                        unsigned long long buckets, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned long long h = keys[i];
  h = (h ^ h >> 30) * 0xbf58476d1ce4e5b9ull;
  h = (h ^ h >> 27) * 0x94d049bb133111ebull;
  bucket[i] = __umul64hi(h ^ h >> 31, buckets);
}
