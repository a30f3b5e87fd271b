// Rounds floats in each direction, to integers and to whole floats.
extern "C" __global__ void round_to_integer(const float* x, int4* integers, float4* wholes,
                                            long long* wide, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float v = x[i];
  integers[i] =
      make_int4(__float2int_rn(v), __float2int_rz(v), __float2int_rd(v), __float2int_ru(v));
  wholes[i] = make_float4(rintf(v), truncf(v), floorf(v), ceilf(v));
  wide[i] = __double2ll_rd((double)v * 4294967296.0);
}
