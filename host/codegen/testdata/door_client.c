// Uses the library of door.plan as an application does. The argument names a scenario.
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "door.h"

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(9)))
#define OK(call) CHECK((call) == FUTHARK_SUCCESS)
#define REFUSED(call, words) CHECK((call) == FUTHARK_PROGRAM_ERROR && says(words))

typedef unsigned long long address;
int cuInit(unsigned);
int cuCtxCreate_v2(void**, unsigned, int);
int cuCtxDestroy_v2(void*);
int cuCtxGetCurrent(void**);
int cuStreamCreate(void**, unsigned);
int cuStreamDestroy_v2(void*);
int cuStreamSynchronize(void*);
int cuMemAlloc_v2(address*, size_t);
int cuMemFree_v2(address);
int cuMemcpyHtoD_v2(address, const void*, size_t);
int cuMemcpyDtoH_v2(void*, address, size_t);
#define CU(name) ((__typeof__(&(name)))dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))

typedef struct futhark_opaque_tup2_arr1d_f32_arr2d_i32 pair;
#define PAIR(verb, rest) futhark_##verb##_opaque_tup2_arr1d_f32_arr2d_i32##rest

static struct futhark_context_config* cfg;
static struct futhark_context* ctx;
static const float floats[8] = {1, 2, 3, 4, 5, 6, 7, 8};
static const int32_t numbers[8] = {10, 11, 12, 13, 14, 15, 16, 99};
static struct futhark_f32_1d* w;
static struct futhark_i32_1d* ids;

static int says(const char* words) {
  char* message = futhark_context_get_error(ctx);
  const int found = message != NULL && strstr(message, words) != NULL;
  if (!found) fprintf(stderr, "the message is: %s\n", message != NULL ? message : "none");
  free(message);
  return found && futhark_context_get_error(ctx) == NULL;
}

static void start(void) {
  ctx = futhark_context_new(cfg);
  CHECK(futhark_context_get_error(ctx) == NULL);
  w = futhark_new_f32_1d(ctx, floats, 8);
  ids = futhark_new_i32_1d(ctx, numbers, 8);
}

static void stop(void) {
  OK(futhark_free_f32_1d(ctx, w));
  OK(futhark_free_i32_1d(ctx, ids));
  OK(futhark_context_free(ctx));
}

// Frees it too.
static void check_pair(pair* result, int n, float gain, float chunk) {
  struct futhark_f32_1d* y = NULL;
  struct futhark_i32_2d* z = NULL;
  float ys[8];
  int32_t zs[2][8];
  OK(PAIR(project, _0)(ctx, &y, result));
  OK(PAIR(project, _1)(ctx, &z, result));
  OK(PAIR(free, )(ctx, result));
  OK(futhark_values_f32_1d(ctx, y, ys));
  OK(futhark_values_i32_2d(ctx, z, zs[0]));
  OK(futhark_context_sync(ctx));
  for (int i = 0; i < 8; ++i) {
    CHECK(ys[i] == (i == 0 ? 2 * gain : i == 1 ? chunk : floats[i]));
    CHECK(zs[0][i] == i && zs[1][i] == (i < n ? numbers[i] : -1));
  }
  OK(futhark_free_f32_1d(ctx, y));
  OK(futhark_free_i32_2d(ctx, z));
}

static void check_step(int n, float gain, float chunk) {
  pair* result = NULL;
  OK(futhark_entry_step(ctx, &result, ids, n, gain));
  check_pair(result, n, gain, chunk);
}

static int32_t history_at(int row, int column) {
  struct futhark_i32_2d* history = NULL;
  int32_t element = 0;
  OK(futhark_get_state_history(ctx, &history));
  OK(futhark_index_i32_2d(ctx, &element, history, row, column));
  OK(futhark_context_sync(ctx));
  OK(futhark_free_i32_2d(ctx, history));
  return element;
}

static void calls(void) {
  start();
  OK(futhark_set_weight_w(ctx, w));
  check_step(0, 0.5f, 4);
  check_step(8, -3, 4);
  CHECK(history_at(1, 0) == 0 && history_at(2, 0) == -1 && history_at(3, 7) == 99);
  CHECK(futhark_context_config_set_tuning_param(cfg, "CHUNK", 3) != 0);
  CHECK(futhark_context_config_set_tuning_param(cfg, "OTHER", 2) != 0);
  OK(futhark_context_config_set_tuning_param(cfg, futhark_get_tuning_param_name(0), 2));
  check_step(0, 1, 2);
  OK(futhark_context_config_set_tuning_param(cfg, "CHUNK", 0));
  check_step(3, 1, 4);
  CHECK(history_at(1, 7) == 99 && history_at(3, 2) == 12 && history_at(3, 3) == -1);

  struct futhark_i32_2d* saved = NULL;
  OK(futhark_get_state_history(ctx, &saved));
  OK(futhark_into_reset(ctx));
  CHECK(history_at(1, 7) == 0);
  for (int again = 0; again < 2; ++again) {
    OK(futhark_set_state_history(ctx, saved));
    check_step(1, 1, 4);
    CHECK(history_at(0, 7) == 99);
  }
  CHECK(futhark_shape_i32_2d(ctx, saved)[0] == 4 && futhark_shape_i32_2d(ctx, saved)[1] == 8);
  OK(futhark_free_i32_2d(ctx, saved));

  pair* result = NULL;
  void* bytes = NULL;
  size_t size = 0;
  OK(futhark_entry_step(ctx, &result, ids, 2, 7));
  OK(PAIR(store, )(ctx, result, &bytes, &size));
  OK(PAIR(free, )(ctx, result));
  CHECK(size == 8 + 32 + 16 + 64);
  check_pair(PAIR(restore, )(ctx, bytes), 2, 7, 4);
  free(bytes);

  void* current = &current;
  CHECK(CU(cuCtxGetCurrent)(&current) == 0 && current == NULL);
  stop();
}

static void door(void) {
  start();
  pair* result = NULL;
  int32_t element = 7;
  REFUSED(futhark_entry_step(ctx, &result, ids, 1, 1), "weight w has not been given");
  struct futhark_f32_1d* seven = futhark_new_f32_1d(ctx, floats, 7);
  REFUSED(futhark_set_weight_w(ctx, seven), "weight w is [8]f32, but the array is [7]f32");
  REFUSED(futhark_into_splice(ctx, seven, w, w), "output c is [8]f32, but the array is [7]f32");
  OK(futhark_free_f32_1d(ctx, seven));
  OK(futhark_set_weight_w(ctx, w));
  REFUSED(futhark_entry_step(ctx, &result, ids, 9, 1), "param n is 9, but its range is 0..9");
  REFUSED(futhark_entry_step(ctx, &result, ids, -1, 1), "param n is -1");
  REFUSED(futhark_entry_step(ctx, &result, ids, 5, 1), "door.plan:11: 'n != 5' does not hold");
  REFUSED(futhark_entry_step(ctx, &result, NULL, 1, 1), "input ids has not been given");
  REFUSED(futhark_entry_step(ctx, &result, (void*)w, 1, 1), "but the array is [8]f32");
  for (int32_t stray = -1; stray <= 100; stray += 101) {
    struct futhark_i32_1d* bad = futhark_new_i32_1d(ctx, (int32_t[8]){[6] = stray}, 8);
    REFUSED(futhark_entry_step(ctx, &result, bad, 1, 1),
            stray < 0 ? "ids[6] is -1" : "ids[6] is 100, but its range is 0..100");
    OK(futhark_free_i32_1d(ctx, bad));
  }
  REFUSED(futhark_into_splice(ctx, w, w, w), "output c overlaps input a");
  REFUSED(futhark_into_splice(ctx, NULL, w, w), "c is NULL");
  REFUSED(futhark_index_i32_1d(ctx, &element, ids, 8), "[8] is outside the shape [8]");
  CHECK(futhark_new_i32_2d(ctx, numbers, -1, -8) == NULL && says("no array has the shape"));
  CHECK(futhark_new_i32_2d(ctx, numbers, INT64_MAX, INT64_MAX) == NULL && says("no array has"));

  struct futhark_context_config* other_cfg = futhark_context_config_new();
  struct futhark_context* other = futhark_context_new(other_cfg);
  struct futhark_i32_1d* foreign = futhark_new_i32_1d(other, numbers, 8);
  REFUSED(futhark_entry_step(ctx, &result, foreign, 1, 1), "belongs to another context");
  OK(futhark_free_i32_1d(other, foreign));
  OK(futhark_context_free(other));
  futhark_context_config_free(other_cfg);

  CHECK(result == NULL && element == 7 && history_at(3, 0) == 0);
  check_step(4, 1, 4);
  stop();
}

// The caller's context, stream and memory.
static void own(void) {
  void* context = NULL;
  void* stream = NULL;
  void* current = NULL;
  address base = 0;
  CHECK(!CU(cuInit)(0) && !CU(cuCtxCreate_v2)(&context, 0, 0) && !CU(cuStreamCreate)(&stream, 0));
  CHECK(!CU(cuMemAlloc_v2)(&base, 2048));
  futhark_context_config_set_cuda_context(cfg, context);
  futhark_context_config_set_cuda_stream(cfg, stream);
  start();
  CHECK(futhark_context_get_cuda_context(ctx) == context);
  CHECK(futhark_context_get_cuda_stream(ctx) == stream);

  struct futhark_f32_1d* slots[4];
  for (int i = 0; i < 4; ++i) slots[i] = futhark_new_raw_f32_1d(ctx, base + 256 * i, 8);
  CHECK(futhark_values_raw_f32_1d(ctx, slots[2]) == base + 512);
  // Each call has other addresses than the one before.
  for (int call = 0; call < 8; ++call) {
    const int a = call % 4, b = (call + 1 + call / 4) % 4, c = (call + 3) % 4;
    float held[4][8];
    for (int i = 0; i < 32; ++i) held[i / 8][i % 8] = (float)(100 * call + i);
    for (int i = 0; i < 4; ++i) CHECK(!CU(cuMemcpyHtoD_v2)(base + 256 * i, held[i], 32));
    OK(futhark_into_splice(ctx, slots[c], slots[a], slots[b]));
    CHECK(!CU(cuStreamSynchronize)(stream));
    for (int i = 0; i < 8; ++i) held[c][i] = held[i < 4 ? a : b][i];
    for (int i = 0; i < 4; ++i) {
      float found[8];
      CHECK(!CU(cuMemcpyDtoH_v2)(found, base + 256 * i, 32));
      for (int j = 0; j < 8; ++j) CHECK(found[j] == held[i][j]);
    }
  }
  OK(futhark_into_splice(ctx, slots[0], slots[1], slots[1]));

  struct futhark_f32_1d* alias = futhark_new_raw_f32_1d(ctx, base + 256, 8);
  struct futhark_f32_1d* odd = futhark_new_raw_f32_1d(ctx, base + 128, 8);
  struct futhark_i32_2d* z = futhark_new_raw_i32_2d(ctx, base + 1024, 2, 8);
  struct futhark_i32_1d* raw_ids = futhark_new_raw_i32_1d(ctx, base + 1280, 8);
  REFUSED(futhark_into_splice(ctx, alias, slots[0], slots[1]), "output c overlaps input b");
  REFUSED(futhark_into_splice(ctx, slots[2], odd, w), "a multiple of 256");
  OK(futhark_set_weight_w(ctx, slots[1]));
  REFUSED(futhark_into_step(ctx, alias, z, ids, 1, 1), "output y overlaps weight w");
  // Memory that the caller can reach is looked at afresh in each call.
  struct futhark_i32_1d* reachable[] = {raw_ids, ids};
  for (int i = 0; i < 2; ++i) {
    const address at = futhark_values_raw_i32_1d(ctx, reachable[i]);
    CHECK(!CU(cuMemcpyHtoD_v2)(at, numbers, 32));
    OK(futhark_into_step(ctx, slots[0], z, reachable[i], 1, 1));
    CHECK(!CU(cuMemcpyHtoD_v2)(at + 8, &(int32_t){100}, 4));
    REFUSED(futhark_into_step(ctx, slots[0], z, reachable[i], 1, 1), "ids[2] is 100");
  }

  for (int i = 0; i < 4; ++i) OK(futhark_free_f32_1d(ctx, slots[i]));
  OK(futhark_free_f32_1d(ctx, alias) | futhark_free_f32_1d(ctx, odd));
  OK(futhark_free_i32_2d(ctx, z) | futhark_free_i32_1d(ctx, raw_ids));
  stop();
  CHECK(!CU(cuCtxGetCurrent)(&current) && current == context);
  CHECK(!CU(cuMemFree_v2)(base) && !CU(cuStreamDestroy_v2)(stream) &&
        !CU(cuCtxDestroy_v2)(context));
}

// More copies of ranged data than the context keeps, with no sync between them.
static void uploads(void) {
  enum { COUNT = 3 << 20 };
  static int32_t many[COUNT];
  struct futhark_i32_1d* arrays[3];
  start();
  for (int i = 0; i < 3; ++i) {
    many[COUNT - 1] = i;
    arrays[i] = futhark_new_i32_1d(ctx, many, COUNT);
  }
  for (int i = 0; i < 3; ++i) {
    int32_t last = -1;
    OK(futhark_index_i32_1d(ctx, &last, arrays[i], COUNT - 1) | futhark_context_sync(ctx));
    CHECK(last == i);
    OK(futhark_free_i32_1d(ctx, arrays[i]));
  }
  stop();
}

// Nothing runs, and nothing is made.
static void nulls(void) {
  start();
  OK(futhark_set_weight_w(ctx, w));
  pair* result = NULL;
  struct futhark_f32_1d* field = NULL;
  void* bytes = NULL;
  size_t size = 0;
  float element = 0;
  REFUSED(futhark_entry_step(ctx, NULL, ids, 1, 1), "out is NULL");
  REFUSED(futhark_entry_narrow(ctx, NULL, w), "out is NULL");
  CHECK(history_at(3, 0) == 0);
  REFUSED(futhark_get_state_history(ctx, NULL), "out is NULL");
  REFUSED(futhark_set_state_history(ctx, NULL), "history has not been given");
  REFUSED(futhark_values_f32_1d(ctx, w, NULL), "data is NULL");
  REFUSED(futhark_values_f32_1d(ctx, NULL, &element), "array is NULL");
  REFUSED(futhark_index_f32_1d(ctx, NULL, w, 0), "out is NULL");
  CHECK(futhark_new_f32_1d(ctx, NULL, 8) == NULL && says("is NULL"));
  CHECK(futhark_new_raw_f32_1d(ctx, 0, 8) == NULL && says("is NULL"));
  CHECK(futhark_shape_f32_1d(ctx, NULL) == NULL && says("array is NULL"));
  CHECK(PAIR(restore, )(ctx, NULL) == NULL && says("p is NULL"));
  OK(futhark_entry_step(ctx, &result, ids, 1, 1));
  REFUSED(PAIR(project, _0)(ctx, NULL, result), "out is NULL");
  REFUSED(PAIR(store, )(ctx, result, &bytes, NULL), "n is NULL");
  REFUSED(PAIR(new, )(ctx, NULL, w, NULL), "out is NULL");

  const int statuses[] = {futhark_context_sync(NULL),
                          futhark_context_clear_caches(NULL),
                          futhark_context_config_set_tuning_param(NULL, "CHUNK", 2),
                          futhark_context_config_set_tuning_param(cfg, NULL, 2),
                          futhark_entry_step(NULL, &result, ids, 1, 1),
                          futhark_into_reset(NULL),
                          futhark_set_weight_w(NULL, w),
                          futhark_get_state_history(NULL, NULL),
                          futhark_free_f32_1d(NULL, w),
                          futhark_values_f32_1d(NULL, w, &element),
                          futhark_index_f32_1d(NULL, &element, w, 0),
                          PAIR(new, )(NULL, &result, w, NULL),
                          PAIR(project, _0)(NULL, &field, result),
                          PAIR(store, )(NULL, result, &bytes, &size),
                          PAIR(free, )(NULL, result)};
  for (size_t i = 0; i < sizeof statuses / sizeof statuses[0]; ++i) {
    CHECK(statuses[i] == FUTHARK_PROGRAM_ERROR);
  }
  CHECK(!futhark_new_f32_1d(NULL, floats, 8) && !futhark_new_raw_f32_1d(NULL, 256, 8));
  CHECK(!futhark_shape_f32_1d(NULL, w) && !futhark_values_raw_f32_1d(NULL, w));
  CHECK(!PAIR(restore, )(NULL, floats) && !futhark_context_report(NULL));
  CHECK(!futhark_context_get_cuda_context(NULL) && !futhark_context_get_cuda_stream(NULL));
  CHECK(field == NULL && bytes == NULL && size == 0 && element == 0);
  futhark_context_config_set_debugging(NULL, 1);
  futhark_context_config_set_profiling(NULL, 1);
  futhark_context_config_set_logging(NULL, 1);
  futhark_context_config_set_device(NULL, "#0");
  futhark_context_config_set_cache_file(NULL, "cache");
  futhark_context_config_set_cuda_context(NULL, NULL);
  futhark_context_config_set_cuda_stream(NULL, NULL);
  futhark_context_set_logging_file(NULL, stderr);
  futhark_context_pause_profiling(NULL);
  futhark_context_unpause_profiling(NULL);
  char* message = futhark_context_get_error(futhark_context_new(NULL));
  CHECK(strcmp(message, "the context is NULL") == 0);
  free(message);
  check_pair(result, 1, 1, 4);
  stop();
}

static void* fail_and_read(void* unused) {
  CHECK(futhark_context_get_error(ctx) == NULL);
  REFUSED(futhark_into_splice(ctx, w, w, w), "overlaps");
  // This one is left unread, and the next thread must not inherit it.
  CHECK(futhark_into_splice(ctx, NULL, w, w) != FUTHARK_SUCCESS);
  return unused;
}

static void messages(void) {
  start();
  float element = 0;
  CHECK(futhark_index_f32_1d(ctx, &element, w, 8) != FUTHARK_SUCCESS);
  for (int i = 0; i < 2; ++i) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, fail_and_read, NULL) && !pthread_join(thread, NULL));
  }
  CHECK(says("outside the shape"));
  stop();
}

static void* steps(void* n) {
  for (int i = 0; i < 5; ++i) check_step(*(int*)n, (float)i, 4);
  return NULL;
}

static void threads(void) {
  int ns[] = {0, 3, 8};
  pthread_t running[3];
  start();
  OK(futhark_set_weight_w(ctx, w));
  for (int i = 0; i < 3; ++i) CHECK(!pthread_create(&running[i], NULL, steps, &ns[i]));
  for (int i = 0; i < 3; ++i) CHECK(!pthread_join(running[i], NULL));
  stop();
}

static void reset_history(void) {
  static const int32_t zeros[4][8];
  struct futhark_i32_2d* history = NULL;
  REFUSED(futhark_get_state_history(ctx, &history), "must be set again");
  REFUSED(futhark_into_reset(ctx), "must be set again");
  history = futhark_new_i32_2d(ctx, zeros[0], 4, 8);
  OK(futhark_set_state_history(ctx, history) | futhark_free_i32_2d(ctx, history));
}

// Prints the call's status and message if it failed. The driver fails only once, so it then works.
#define RETRIED(call, untouched)                                      \
  do {                                                                \
    const int status = (call);                                        \
    if (status == FUTHARK_SUCCESS) break;                             \
    char* message = futhark_context_get_error(ctx);                   \
    CHECK(message != NULL && (untouched));                            \
    printf("%d %s\n", status, message);                               \
    if (strstr(message, "history may have changed")) reset_history(); \
    free(message);                                                    \
    OK(call);                                                         \
  } while (0)
#define MADE(array, call) RETRIED(((array) = (call)) == NULL ? -1 : 0, 1)

// Whichever driver call fails, the same results come in the end.
static void failures(int is_profiled) {
  futhark_context_config_set_profiling(cfg, is_profiled);
  ctx = futhark_context_new(cfg);
  char* message = futhark_context_get_error(ctx);
  if (message != NULL) {
    printf("-1 %s\n", message);
    free(message);
    CHECK(futhark_context_sync(ctx) != 0 && futhark_new_f32_1d(ctx, floats, 8) == NULL);
    OK(futhark_context_free(ctx));
    return;
  }
  struct futhark_f32_1d* y = NULL;
  struct futhark_i32_2d* history = NULL;
  pair* results[2] = {NULL, NULL};
  float ys[8] = {0};
  int32_t past[4][8] = {{0}};
  MADE(w, futhark_new_f32_1d(ctx, floats, 8));
  MADE(ids, futhark_new_i32_1d(ctx, numbers, 8));
  RETRIED(futhark_set_weight_w(ctx, w), 1);
  if (!is_profiled) RETRIED(futhark_entry_step(ctx, &results[0], ids, 0, 1), results[0] == NULL);
  RETRIED(futhark_entry_step(ctx, &results[1], ids, 8, 3), results[1] == NULL);
  RETRIED(futhark_get_state_history(ctx, &history), history == NULL);
  OK(PAIR(project, _0)(ctx, &y, results[1]));
  RETRIED(futhark_values_f32_1d(ctx, y, ys), ys[0] == 0);
  RETRIED(futhark_values_i32_2d(ctx, history, past[0]), past[3][0] == 0);
  RETRIED(futhark_context_sync(ctx), 1);
  CHECK(ys[0] == 6 && ys[7] == 8 && past[3][7] == 99);
  // A call that failed has left the state alone, or has said otherwise.
  CHECK(past[1][0] == 0 && past[2][0] == (is_profiled ? 0 : -1));
  OK(PAIR(free, )(ctx, results[0]) | PAIR(free, )(ctx, results[1]));
  OK(futhark_free_f32_1d(ctx, y) | futhark_free_i32_2d(ctx, history));
  OK(futhark_free_f32_1d(ctx, w) | futhark_free_i32_1d(ctx, ids));
  const int status = futhark_context_free(ctx);
  if (status != FUTHARK_SUCCESS) printf("%d while freeing the context\n", status);
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  cfg = futhark_context_config_new();
  if (strcmp(argv[1], "calls") == 0) {
    calls();
  } else if (strcmp(argv[1], "door") == 0) {
    door();
  } else if (strcmp(argv[1], "own") == 0) {
    own();
  } else if (strcmp(argv[1], "uploads") == 0) {
    uploads();
  } else if (strcmp(argv[1], "nulls") == 0) {
    nulls();
  } else if (strcmp(argv[1], "messages") == 0) {
    messages();
  } else if (strcmp(argv[1], "threads") == 0) {
    threads();
  } else {
    failures(strcmp(argv[1], "profiled failures") == 0);
  }
  futhark_context_config_free(cfg);
  return 0;
}
