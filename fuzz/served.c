// libFuzzer's entry for the parsers of generated programs. DOORBELL_FUZZ is values or commands.
#define main served_main
#include "door.c"  // The server that fuzz/seeds.py generates.
#undef main

// The first byte chooses the type.
static void read_values(FILE* in) {
  const int choice = getc(in);
  const int elements = RT_U64 + 1;
  const int rank = choice / elements % 4;
  const struct rt_type type = {"a type", rank == 0 ? RT_SCALAR : RT_ARRAY, choice % elements, rank};
  struct rt_reader reader = rt_reader_of(in);
  struct rt_tensor tensor;
  while (rt_read_tensor(&reader, &type, &tensor)) free(tensor.data);
}

static void obey_commands(FILE* in) {
  static struct futhark_context* ctx;
  static FILE* out;
  if (ctx == NULL) {
    ctx = futhark_context_new(futhark_context_config_new());
    out = fopen("/dev/null", "w");
    if (!ctx->is_ready) abort();
  }
  rt_serve(ctx, in, out, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const bool is_values = strcmp(getenv("DOORBELL_FUZZ"), "values") == 0;
  // Skip commands that could name a file outside the current directory.
  if (size == 0 || (!is_values && memchr(data, '/', size) != NULL)) return 0;
  FILE* in = fmemopen((void*)data, size, "r");
  (is_values ? read_values : obey_commands)(in);
  fclose(in);
  return 0;
}
