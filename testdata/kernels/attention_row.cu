// Attention over the first `length` keys with a running softmax; a warp per query, 32 dimensions.
extern "C" __global__ void attention_row(const float* q, const float* k, const float* v, float* y,
                                         int length, float scale) {
  int lane = threadIdx.x;
  float query = q[blockIdx.x * 32 + lane] * scale, top = -INFINITY, total = 0.0f, sum = 0.0f;
  for (int t = 0; t < length; ++t) {
    float score = query * k[t * 32 + lane];
    for (int d = 16; d > 0; d >>= 1) score += __shfl_xor_sync(0xffffffffu, score, d);
    float next = fmaxf(top, score), decay = __expf(top - next), weight = __expf(score - next);
    total = total * decay + weight;
    sum = sum * decay + weight * v[t * 32 + lane];
    top = next;
  }
  y[blockIdx.x * 32 + lane] = sum / total;
}
