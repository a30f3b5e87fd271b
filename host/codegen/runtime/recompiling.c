// Compiles a kernel's CUDA for an experiment, through the cache if there is one.
#pragma once

#include "host/codegen/runtime/cubin_cache.c"
#include "host/codegen/runtime/nvrtc.c"

enum rt_language { RT_NO_SOURCE, RT_CUDA_SOURCE, RT_PTX_SOURCE };

struct rt_source {
  enum rt_language language;
  const char* name;
  const char* text;
  int option_count;  // Those of the plan's flags that NVRTC takes too.
  const char* const* options;
};

enum { RT_MAX_NVRTC_OPTIONS = 64 };

struct rt_compiler {
  int option_count;
  const char* options[RT_MAX_NVRTC_OPTIONS];
  const char* cache_file;
  struct rt_text old_cache, new_cache;
};

// NVRTC compiles for a real architecture down to a cubin, and for a virtual one only to PTX.
static bool rt_compile_for(const char* kind, const struct rt_compiler* compiler,
                           const struct rt_source* source, bool to_ptx, struct rt_text* product) {
  const char* home = getenv("CUDA_HOME");
  char architecture[32];
  char headers[4096];
  snprintf(architecture, sizeof architecture, "-arch=%s_%d", kind, rt_program.sm);
  snprintf(headers, sizeof headers, "-I%s/include", home != NULL ? home : "/usr/local/cuda");
  const char** options = calloc(2 + source->option_count + RT_MAX_NVRTC_OPTIONS, sizeof *options);
  if (options == NULL) return rt_complain("the host is out of memory");
  int count = 0;
  options[count++] = architecture;
  for (int i = 0; i < source->option_count; ++i) options[count++] = source->options[i];
  for (int i = 0; i < compiler->option_count; ++i) options[count++] = compiler->options[i];
  options[count++] = headers;
  const bool is_compiled = rt_compile(source->name, source->text, options, count, to_ptx, product);
  free(options);
  return is_compiled;
}

static bool rt_compile_to_ptx(const struct rt_compiler* compiler, const struct rt_source* source,
                              struct rt_text* ptx) {
  return rt_compile_for("compute", compiler, source, true, ptx);
}

// `words` ends with NULL.
static bool rt_mentions_any(const struct rt_text* text, const char* const* words) {
  while (*words != NULL && strstr(text->bytes, *words) == NULL) ++words;
  return *words != NULL;
}

// Writes the cache's key: the target, the name, the options and the source, each starting a line.
static bool rt_describe_job(const struct rt_compiler* compiler, const struct rt_source* source,
                            struct rt_text* text) {
  char target[32];
  snprintf(target, sizeof target, "sm_%d %d\n", rt_program.sm,
           source->option_count + compiler->option_count);
  bool is_described = rt_append_string(text, target) && rt_append_string(text, source->name);
  for (int i = 0; is_described && i < source->option_count + compiler->option_count; ++i) {
    is_described = rt_append_string(text, "\n") &&
                   rt_append_string(text, i < source->option_count
                                              ? source->options[i]
                                              : compiler->options[i - source->option_count]);
  }
  return is_described && rt_append_string(text, "\n") && rt_append_string(text, source->text);
}

// NVRTC does not say which files it read. So if a job may read any, or the clock, its key takes in
// its PTX, which is made afresh and shows all that they changed. The cache then spares only ptxas.
static bool rt_compile_through_cache(struct rt_compiler* compiler, const struct rt_source* source,
                                     struct rt_text* key, struct rt_text* cubin) {
  // Words that suggest a file or the clock is read. A backslash at a line's end counts too, since
  // it could split any of them.
  static const char* const reading[] = {"include", "import", "embed", "pch", "__DATE",
                                        "__TIME",  "\\\n",   "\\\r",  NULL};
  static const char* const read_by_ptxas[] = {"options-file", "optf", NULL};
  if (!rt_describe_job(compiler, source, key)) return false;
  if (rt_mentions_any(key, read_by_ptxas)) {
    return rt_compile_for("sm", compiler, source, false, cubin);
  }
  if (rt_mentions_any(key, reading)) {
    struct rt_text ptx = {NULL, 0};
    const bool has_ptx =
        rt_compile_to_ptx(compiler, source, &ptx) && rt_add_field(key, ptx.bytes, ptx.size);
    free(ptx.bytes);
    if (!has_ptx) return false;
  }
  int version = rt_nvrtc_version();
  return (rt_find_cached(&compiler->old_cache, key, &version, cubin) ||
          rt_compile_for("sm", compiler, source, false, cubin)) &&
         rt_add_to_cache(&compiler->new_cache, key, version, cubin);
}

static bool rt_compile_to_cubin(struct rt_compiler* compiler, const struct rt_source* source,
                                struct rt_text* cubin) {
  if (compiler->cache_file == NULL) return rt_compile_for("sm", compiler, source, false, cubin);
  struct rt_text key = {NULL, 0};
  const bool is_compiled = rt_compile_through_cache(compiler, source, &key, cubin);
  free(key.bytes);
  return is_compiled;
}
