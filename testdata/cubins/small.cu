// small.fatbin holds cubins for sm_75 and sm_80, and PTX for compute_75 that LZ4 has compressed:
//
//   nvcc -gencode 'arch=compute_75,code=[sm_75,sm_80,compute_75]' -compress-mode=speed \
//       -lineinfo -fatbin small.cu
__global__ void doubles(int* out) { out[threadIdx.x] = 2 * threadIdx.x; }
