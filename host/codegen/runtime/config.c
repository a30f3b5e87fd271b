// Configurations, and the variant of the plan that their tuning chooses.
#pragma once

#include "host/codegen/runtime/context.c"

struct futhark_context_config* futhark_context_config_new(void) {
  struct futhark_context_config* cfg =
      calloc(1, sizeof *cfg + rt_program.tunable_count * sizeof cfg->tuning[0]);
  if (cfg == NULL) return NULL;
  cfg->modules = rt_program.modules;
  cfg->global_count = rt_program.global_count;
  cfg->globals = rt_program.globals;
  return cfg;
}

void futhark_context_config_free(struct futhark_context_config* cfg) {
  if (cfg == NULL) return;
  free(cfg->device);
  free(cfg->cache_file);
  free(cfg);
}

void futhark_context_config_set_debugging(struct futhark_context_config* cfg, int flag) {
  if (cfg != NULL) cfg->debugging = flag != 0;
}

void futhark_context_config_set_profiling(struct futhark_context_config* cfg, int flag) {
  if (cfg != NULL) cfg->profiling = flag != 0;
}

void futhark_context_config_set_logging(struct futhark_context_config* cfg, int flag) {
  if (cfg != NULL) cfg->logging = flag != 0;
}

// Copies `text` into `*kept`. The setters cannot report a lack of memory, so futhark_context_new
// does.
static void rt_keep_string(struct futhark_context_config* cfg, char** kept, const char* text) {
  free(*kept);
  *kept = text == NULL ? NULL : strdup(text);
  cfg->lost_a_string |= text != NULL && *kept == NULL;
}

void futhark_context_config_set_device(struct futhark_context_config* cfg, const char* device) {
  if (cfg != NULL) rt_keep_string(cfg, &cfg->device, device);
}

void futhark_context_config_set_cache_file(struct futhark_context_config* cfg, const char* path) {
  if (cfg != NULL) rt_keep_string(cfg, &cfg->cache_file, path);
}

void futhark_context_config_set_cuda_context(struct futhark_context_config* cfg, void* context) {
  if (cfg != NULL) cfg->cuda_context = context;
}

void futhark_context_config_set_cuda_stream(struct futhark_context_config* cfg, void* stream) {
  if (cfg == NULL) return;
  cfg->has_stream = true;
  cfg->stream = stream;
}

int futhark_get_tuning_param_count(void) { return rt_program.tunable_count; }

const char* futhark_get_tuning_param_name(int index) {
  return index >= 0 && index < rt_program.tunable_count ? rt_program.tunables[index].name : NULL;
}

const char* futhark_get_tuning_param_class(int index) {
  return futhark_get_tuning_param_name(index) ? rt_program.tunables[index].class_name : NULL;
}

// Returns the tunable's index, or -1 if there is none.
static int rt_tunable_named(const char* name) {
  int index = rt_program.tunable_count - 1;
  while (index >= 0 && strcmp(rt_program.tunables[index].name, name) != 0) --index;
  return index;
}

int futhark_context_config_set_tuning_param(struct futhark_context_config* cfg, const char* name,
                                            size_t value) {
  const int index = cfg == NULL || name == NULL ? -1 : rt_tunable_named(name);
  if (index < 0) return FUTHARK_PROGRAM_ERROR;
  struct rt_tuning tuning = {false, value};
  for (int i = 0; i < rt_program.variant_count; ++i) {
    tuning.is_set |= rt_program.variants[i].choices[index] == value;
  }
  if (!tuning.is_set && value != 0) return FUTHARK_PROGRAM_ERROR;
  rt_lock(cfg->user);
  cfg->tuning[index] = tuning;
  rt_leave(cfg->user);
  return FUTHARK_SUCCESS;
}

// Of the variants that have every value that is set, the one with the most defaults. There may be
// none, since one tunable's choices may depend on another.
static const struct rt_variant* rt_tuned_variant(struct futhark_context* ctx) {
  const struct rt_variant* best = NULL;
  int most_defaults = -1;
  for (int v = 0; v < rt_program.variant_count; ++v) {
    const struct rt_variant* variant = &rt_program.variants[v];
    bool fits = true;
    int defaults = 0;
    for (int i = 0; i < rt_program.tunable_count; ++i) {
      const struct rt_tuning* tuning = &ctx->cfg->tuning[i];
      fits = fits && (!tuning->is_set || tuning->value == variant->choices[i]);
      defaults += variant->choices[i] == rt_program.variants[0].choices[i];
    }
    if (!fits || defaults <= most_defaults) continue;
    best = variant;
    most_defaults = defaults;
  }
  if (best == NULL) RT_REFUSE(ctx, "the plan has no such combination of tunables");
  return best;
}
