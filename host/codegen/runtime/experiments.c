// Experiments: the flags from --dump-cuda to --nvrtc-option. This writes out the kernels' sources,
// and replaces proved modules with others. In a file, each source follows a line that names its
// module.
#pragma once

#include "host/codegen/runtime/recompiling.c"
#include "host/codegen/runtime/symbols.c"

#define RT_MODULE_MARK "// doorbell module "

// The generator defines it, with a row for each module. Only --embed-source gives a row a source.
static const struct rt_source* const rt_sources;

struct rt_experiment {
  const char *dump_cuda, *dump_ptx, *load_cuda, *load_ptx;
  struct rt_compiler compiler;

  struct rt_text loaded;
  struct rt_source* sources;  // As rt_sources, but for what is loaded.
  struct rt_text* cubins;
  struct rt_blob* modules;
  struct rt_global_list globals;
};

static void rt_end_experiment(struct rt_experiment* experiment) {
  for (int i = 0; experiment->cubins != NULL && i < rt_program.module_count; ++i) {
    free(experiment->cubins[i].bytes);
  }
  free(experiment->loaded.bytes);
  free(experiment->sources);
  free(experiment->cubins);
  free(experiment->modules);
  rt_free_global_list(&experiment->globals);
  free(experiment->compiler.old_cache.bytes);
  free(experiment->compiler.new_cache.bytes);
}

static bool rt_replaces_kernels(const struct rt_experiment* experiment) {
  return experiment->load_cuda || experiment->load_ptx || experiment->compiler.option_count != 0;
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
                           "starts each with; a dump needs `doorbell host --embed-source`",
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

static bool rt_dump_source(struct rt_experiment* experiment, int module, enum rt_language language,
                           struct rt_text* dump) {
  const struct rt_source* source = &experiment->sources[module];
  const bool is_compiled = source->language == RT_CUDA_SOURCE && language == RT_PTX_SOURCE;
  if (source->language != language && !is_compiled) return true;
  char mark[64];
  snprintf(mark, sizeof mark, RT_MODULE_MARK "%d: ", module);
  struct rt_text ptx = {NULL, 0};
  const bool is_dumped = (!is_compiled || rt_compile_to_ptx(&experiment->compiler, source, &ptx)) &&
                         rt_append_string(dump, mark) && rt_append_string(dump, source->name) &&
                         rt_append_string(dump, "\n") &&
                         rt_append_string(dump, is_compiled ? ptx.bytes : source->text) &&
                         (dump->bytes[dump->size - 1] == '\n' || rt_append_string(dump, "\n"));
  free(ptx.bytes);
  return is_dumped;
}

// A dump may replace only an earlier dump or an empty file. Any other may be a source, or a header
// that NVRTC reads.
static bool rt_holds_only_a_dump(const char* path) {
  struct stat status;
  if (rt_names_descriptor(path) || stat(path, &status) != 0 || status.st_size == 0) return true;
  struct rt_text text = {NULL, 0};
  const bool is_dump =
      rt_read_file(path, &text) && (rt_find_mark(rt_past_byte_order_mark(text.bytes)) != NULL ||
                                    rt_complain("'%s' is not a dump, so it is not replaced", path));
  free(text.bytes);
  return is_dump;
}

static bool rt_dump(struct rt_experiment* experiment, const char* path, enum rt_language language) {
  if (path == NULL) return true;
  struct rt_text dump = {NULL, 0};
  bool is_dumped = rt_holds_only_a_dump(path);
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
  struct rt_compiler* compiler = &experiment->compiler;
  if (compiler->cache_file && !rt_read_cache(compiler->cache_file, &compiler->old_cache)) {
    return false;
  }
  if (!rt_start_global_list(&experiment->globals)) return false;
  int replaced = 0;
  for (int i = 0; i < rt_program.module_count; ++i) {
    const struct rt_source* source = &experiment->sources[i];
    const bool is_cuda = source->language == RT_CUDA_SOURCE;
    experiment->modules[i] = rt_program.modules[i];
    if (source->text == rt_sources[i].text && !(is_cuda && compiler->option_count != 0)) continue;
    if (is_cuda && !rt_compile_to_cubin(compiler, source, &experiment->cubins[i])) return false;
    experiment->modules[i].bytes = is_cuda ? experiment->cubins[i].bytes : source->text;
    if (!(is_cuda ? rt_list_globals_of_cubin : rt_list_globals_of_ptx)(
            &experiment->globals, i, experiment->modules[i].bytes)) {
      return false;
    }
    fprintf(stderr, "warning: the kernels of %s are replaced, and not proved safe\n", source->name);
    ++replaced;
  }
  if (replaced == 0) return rt_complain("no kernel has a CUDA source for --nvrtc-option");
  return compiler->new_cache.size == 0 ||
         rt_write_cache(compiler->cache_file, &compiler->new_cache);
}

// Fails if a flag needs sources that were not embedded. --load-ptx does not: it uses neither the
// source nor its flags.
static bool rt_check_for_sources(const struct rt_experiment* experiment) {
  const char* flag = experiment->dump_cuda                    ? "--dump-cuda"
                     : experiment->dump_ptx                   ? "--dump-ptx"
                     : experiment->load_cuda                  ? "--load-cuda"
                     : experiment->compiler.option_count != 0 ? "--nvrtc-option"
                                                              : NULL;
  bool has_source = false;
  for (int i = 0; i < rt_program.module_count; ++i) {
    has_source |= rt_sources[i].language != RT_NO_SOURCE;
  }
  return flag == NULL || has_source ||
         rt_complain(
             "no kernel has its source in this program, and %s needs one; `doorbell host "
             "--embed-source` puts those of .cu and .ptx files there",
             flag);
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
  return rt_check_for_sources(experiment) &&
         (!experiment->load_cuda ||
          rt_load_sources(experiment, experiment->load_cuda, RT_CUDA_SOURCE)) &&
         (!experiment->load_ptx ||
          rt_load_sources(experiment, experiment->load_ptx, RT_PTX_SOURCE)) &&
         rt_dump(experiment, experiment->dump_cuda, RT_CUDA_SOURCE) &&
         rt_dump(experiment, experiment->dump_ptx, RT_PTX_SOURCE);
}
