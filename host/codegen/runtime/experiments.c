// Writes out the kernels' sources, and replaces proved modules with others. In a file, each source
// follows a line that names its module.
#pragma once

#include "host/codegen/runtime/cubin_cache.c"
#include "host/codegen/runtime/nvrtc.c"

#define RT_MODULE_MARK "// doorbell module "

enum rt_language { RT_NO_SOURCE, RT_CUDA_SOURCE, RT_PTX_SOURCE };

struct rt_source {
  enum rt_language language;
  const char* name;
  const char* text;
  int option_count;  // Those of the plan's flags that NVRTC takes too.
  const char* const* options;
};

// The generator defines it, with a source for each module.
static const struct rt_source* const rt_sources;

enum { RT_MAX_NVRTC_OPTIONS = 64 };

struct rt_experiment {
  const char *dump_cuda, *dump_ptx, *load_cuda, *load_ptx, *cache_file;
  int option_count;
  const char* options[RT_MAX_NVRTC_OPTIONS];

  struct rt_text loaded;
  struct rt_source* sources;  // As rt_sources, but for what is loaded.
  struct rt_text* cubins;
  struct rt_blob* modules;
  struct rt_text old_cache, new_cache;
};

static void rt_end_experiment(struct rt_experiment* experiment) {
  for (int i = 0; experiment->cubins != NULL && i < rt_program.module_count; ++i) {
    free(experiment->cubins[i].bytes);
  }
  free(experiment->loaded.bytes);
  free(experiment->sources);
  free(experiment->cubins);
  free(experiment->modules);
  free(experiment->old_cache.bytes);
  free(experiment->new_cache.bytes);
}

static bool rt_replaces_kernels(const struct rt_experiment* experiment) {
  return experiment->load_cuda || experiment->load_ptx || experiment->option_count != 0;
}

static char* rt_find_mark(char* text) {
  char* mark = strstr(text, RT_MODULE_MARK);
  while (mark != NULL && mark != text && mark[-1] != '\n') mark = strstr(mark + 1, RT_MODULE_MARK);
  return mark;
}

// A file with no marks will do if only one module has a source.
static bool rt_load_unmarked(struct rt_experiment* experiment, const char* path, const char* text,
                             enum rt_language language) {
  int count = 0;
  for (int i = 0; i < rt_program.module_count; ++i) {
    if (rt_sources[i].language == RT_NO_SOURCE) continue;
    experiment->sources[i].language = language;
    experiment->sources[i].text = text;
    ++count;
  }
  return count == 1 || rt_complain(
                           "%d modules have a source, so '%s' needs the lines that a dump "
                           "starts each with",
                           count, path);
}

static bool rt_load_sources(struct rt_experiment* experiment, const char* path,
                            enum rt_language language) {
  if (!rt_read_file(path, &experiment->loaded)) return false;
  char* text = rt_past_byte_order_mark(experiment->loaded.bytes);
  char* mark = rt_find_mark(text);
  if (mark == NULL) return rt_load_unmarked(experiment, path, text, language);
  if (text + strspn(text, " \t\r\n") != mark) {
    return rt_complain("'%s' has text before its first module", path);
  }
  while (mark != NULL) {
    char* end = NULL;
    const long module = strtol(mark + strlen(RT_MODULE_MARK), &end, 10);
    if (*end != ':' || module < 0 || module >= rt_program.module_count) {
      return rt_complain("'%s' names a module that the program does not have", path);
    }
    *mark = '\0';
    text = end + strcspn(end, "\n");
    text += *text == '\n';
    experiment->sources[module].language = language;
    experiment->sources[module].text = text;
    mark = rt_find_mark(text);
  }
  return true;
}

// Through the cache, if it is to a cubin. The key is all that NVRTC is given.
static bool rt_compile_source(struct rt_experiment* experiment, const struct rt_source* source,
                              bool to_ptx, struct rt_text* product) {
  const char* home = getenv("CUDA_HOME");
  char architecture[32];
  char headers[4096];
  snprintf(architecture, sizeof architecture, "-arch=sm_%d", rt_program.sm);
  snprintf(headers, sizeof headers, "-I%s/include", home != NULL ? home : "/usr/local/cuda");
  const char** options = calloc(2 + source->option_count + RT_MAX_NVRTC_OPTIONS, sizeof *options);
  if (options == NULL) return rt_complain("the host is out of memory");
  int count = 0;
  options[count++] = architecture;
  for (int i = 0; i < source->option_count; ++i) options[count++] = source->options[i];
  for (int i = 0; i < experiment->option_count; ++i) options[count++] = experiment->options[i];
  options[count++] = headers;

  struct rt_text key = {NULL, 0};
  bool is_done = rt_append(&key, source->text, strlen(source->text) + 1);
  for (int i = 0; is_done && i < count; ++i) {
    is_done = rt_append(&key, options[i], strlen(options[i]) + 1);
  }
  is_done = is_done && ((!to_ptx && rt_find_cached(&experiment->old_cache, &key, product)) ||
                        rt_compile(source->name, source->text, options, count, to_ptx, product));
  is_done = is_done && (to_ptx || (rt_add_field(&experiment->new_cache, &key) &&
                                   rt_add_field(&experiment->new_cache, product)));
  free(key.bytes);
  free(options);
  return is_done;
}

static bool rt_dump_source(struct rt_experiment* experiment, int module, enum rt_language language,
                           struct rt_text* dump) {
  const struct rt_source* source = &experiment->sources[module];
  const bool is_compiled = source->language == RT_CUDA_SOURCE && language == RT_PTX_SOURCE;
  if (source->language != language && !is_compiled) return true;
  char mark[64];
  snprintf(mark, sizeof mark, RT_MODULE_MARK "%d: ", module);
  struct rt_text ptx = {NULL, 0};
  const bool is_dumped = (!is_compiled || rt_compile_source(experiment, source, true, &ptx)) &&
                         rt_append_string(dump, mark) && rt_append_string(dump, source->name) &&
                         rt_append_string(dump, "\n") &&
                         rt_append_string(dump, is_compiled ? ptx.bytes : source->text) &&
                         (dump->bytes[dump->size - 1] == '\n' || rt_append_string(dump, "\n"));
  free(ptx.bytes);
  return is_dumped;
}

static bool rt_dump(struct rt_experiment* experiment, const char* path, enum rt_language language) {
  if (path == NULL) return true;
  struct rt_text dump = {NULL, 0};
  bool is_dumped = true;
  for (int i = 0; is_dumped && i < rt_program.module_count; ++i) {
    is_dumped = rt_dump_source(experiment, i, language, &dump);
  }
  is_dumped = is_dumped && (dump.size != 0 || rt_complain("no kernel has such a source")) &&
              rt_write_file(path, &dump);
  free(dump.bytes);
  return is_dumped;
}

// CUDA goes through NVRTC, and PTX to the driver as it is.
static bool rt_replace_modules(struct rt_experiment* experiment) {
  if (experiment->cache_file) rt_read_cache(experiment->cache_file, &experiment->old_cache);
  int replaced = 0;
  for (int i = 0; i < rt_program.module_count; ++i) {
    const struct rt_source* source = &experiment->sources[i];
    const bool is_cuda = source->language == RT_CUDA_SOURCE;
    experiment->modules[i] = rt_program.modules[i];
    if (source->text == rt_sources[i].text && !(is_cuda && experiment->option_count != 0)) continue;
    if (is_cuda && !rt_compile_source(experiment, source, false, &experiment->cubins[i])) {
      return false;
    }
    experiment->modules[i].bytes = is_cuda ? experiment->cubins[i].bytes : source->text;
    fprintf(stderr, "warning: the kernels of %s are replaced, and not proved safe\n", source->name);
    ++replaced;
  }
  if (replaced == 0) return rt_complain("no kernel has a CUDA source for --nvrtc-option");
  return experiment->cache_file == NULL || experiment->new_cache.size == 0 ||
         rt_write_cache(experiment->cache_file, &experiment->new_cache);
}

// Loads any sources, and writes any dumps.
static bool rt_start_experiment(struct rt_experiment* experiment) {
  const size_t count = rt_program.module_count;
  experiment->sources = calloc(count + 1, sizeof *experiment->sources);
  experiment->cubins = calloc(count + 1, sizeof *experiment->cubins);
  experiment->modules = calloc(count + 1, sizeof *experiment->modules);
  if (!experiment->sources || !experiment->cubins || !experiment->modules) {
    return rt_complain("the host is out of memory");
  }
  for (size_t i = 0; i < count; ++i) experiment->sources[i] = rt_sources[i];
  if (experiment->load_cuda && experiment->load_ptx) {
    return rt_complain("--load-cuda and --load-ptx exclude each other");
  }
  return (!experiment->load_cuda ||
          rt_load_sources(experiment, experiment->load_cuda, RT_CUDA_SOURCE)) &&
         (!experiment->load_ptx ||
          rt_load_sources(experiment, experiment->load_ptx, RT_PTX_SOURCE)) &&
         rt_dump(experiment, experiment->dump_cuda, RT_CUDA_SOURCE) &&
         rt_dump(experiment, experiment->dump_ptx, RT_PTX_SOURCE);
}
