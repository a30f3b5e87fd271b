// The 3-D seven-point Laplacian in double precision, zero on the faces; 3-D blocks.
extern "C" __global__ void stencil7(const double* u, double* out, int nx, int ny, int nz) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x >= nx || y >= ny || z >= nz) return;
  int plane = nx * ny, i = z * plane + y * nx + x;
  bool inside = x > 0 && y > 0 && z > 0 && x < nx - 1 && y < ny - 1 && z < nz - 1;
  out[i] = inside ? u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx] + u[i - plane] + u[i + plane] -
                        6.0 * u[i]
                  : 0.0;
}
