// What the executable and the server do before and after their work.
#pragma once

#include "host/codegen/runtime/options.c"

// If it fails, the context has the reason.
typedef bool rt_work(struct futhark_context* ctx, const struct rt_options* options);

static bool rt_work_in_context(const struct rt_options* options, rt_work* work) {
  struct futhark_context* ctx = futhark_context_new(options->cfg);
  if (ctx == NULL) return rt_complain("the host is out of memory");
  bool is_done = ctx->is_ready;
  for (int i = 0; is_done && i < rt_program.kept_count; ++i) {
    is_done = options->files[i].in == NULL || rt_set_from_file(ctx, i, options->files[i].in);
  }
  is_done = is_done && work(ctx, options);
  if (!is_done) {
    fputs("error: ", stderr);
    rt_print_error(ctx, stderr);
  }
  const bool is_freed = futhark_context_free(ctx) == FUTHARK_SUCCESS;
  return is_done && (is_freed || rt_complain("the driver failed while closing; -L says how"));
}

// Returns the exit status.
static int rt_main(int argc, char** argv, bool is_server, rt_work* work) {
  struct rt_options options = {.is_server = is_server};
  const bool is_done =
      rt_configure(&options, argc, argv) &&
      (options.is_finished || rt_work_in_context(&options, work)) &&
      ((fflush(stdout) == 0 && !ferror(stdout)) || rt_complain("cannot write to standard output"));
  rt_end_experiment(&options.experiment);
  free(options.files);
  futhark_context_config_free(options.cfg);
  return is_done ? 0 : 1;
}
