// An application that ships dense_stack.plan. Its weights here only reverse each row.
#include <stdlib.h>

#include "examples/dense_stack_library.h"

enum { LAYERS = 4, D = 256, HALF_ONE = 0x3C00 };
static uint16_t w[LAYERS][D][D];
static float x[D][D], y[D][D];

int main(void) {
  for (int i = 0; i < D; ++i) {
    for (int layer = 0; layer < LAYERS; ++layer) w[layer][i][layer == 0 ? D - 1 - i : i] = HALF_ONE;
    x[0][i] = (float)i;
  }
  struct dense_context_config* cfg = dense_context_config_new();
  struct dense_context* ctx = dense_context_new(cfg);
  struct dense_f16_3d* device_w = dense_new_f16_3d(ctx, &w[0][0][0], LAYERS, D, D);
  struct dense_f32_2d* device_x = dense_new_f32_2d(ctx, &x[0][0], D, D);
  struct dense_f32_2d* device_y = NULL;
  if (!device_w || !device_x || dense_set_weight_w(ctx, device_w) ||
      dense_entry_main(ctx, &device_y, device_x) || dense_values_f32_2d(ctx, device_y, &y[0][0]) ||
      dense_context_sync(ctx)) {
    char* message = dense_context_get_error(ctx);
    fprintf(stderr, "%s\n", message);
    free(message);
  } else {
    printf("y[0] = %g, %g, ...\n", y[0][0], y[0][1]);
  }
  dense_free_f16_3d(ctx, device_w);
  dense_free_f32_2d(ctx, device_x);
  dense_free_f32_2d(ctx, device_y);
  dense_context_free(ctx);
  dense_context_config_free(cfg);
  return y[0][0] == D - 1 ? 0 : 1;
}
