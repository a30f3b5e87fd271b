// Each row's negative log-probability of its label; one thread per row.
extern "C" __global__ void cross_entropy(const float* logits, const int* labels, float* loss,
                                         int classes, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float* row = logits + i * classes;
  float top = row[0], sum = 0.0f;
  for (int c = 1; c < classes; ++c) top = fmaxf(top, row[c]);
  for (int c = 0; c < classes; ++c) sum += expf(row[c] - top);
  loss[i] = logf(sum) + top - row[labels[i]];
}
