// The softened gravity on each body (x, y, z, mass), through shared tiles; 64 threads.
extern "C" __global__ void nbody(const float4* bodies, float3* acceleration, float softening,
                                 int n) {
  __shared__ float4 tile[64];
  int t = threadIdx.x, i = blockIdx.x * 64 + t;
  float4 self = bodies[min(i, n - 1)];
  float3 a = {};
  for (int first = 0; first < n; first += 64) {
    tile[t] = first + t < n ? bodies[first + t] : float4{};
    __syncthreads();
#pragma unroll 4
    for (int j = 0; j < 64; ++j) {
      float dx = tile[j].x - self.x, dy = tile[j].y - self.y, dz = tile[j].z - self.z;
      float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + softening);
      float pull = tile[j].w * inverse * inverse * inverse;
      a.x += pull * dx, a.y += pull * dy, a.z += pull * dz;
    }
    __syncthreads();
  }
  if (i < n) acceleration[i] = a;
}
