// Makes every asynchronous copy with the host's memory last until the next wait, as a driver may.
// The simulated one is done with pageable memory at once. Link with --wrap=dlsym.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned long long address;

// Of an upload, what the host's memory held. Of a download, what it is to get.
static struct copy {
  struct copy* older;
  const void* source;
  void* destination;
  size_t size;
  char bytes[];
} * pending;

static int (*upload)(address, const void*, size_t, void*);
static int (*download)(void*, address, size_t, void*);
static int (*synchronize)(void*);

static struct copy* new_copy(const void* source, void* destination, size_t size) {
  struct copy* copy = malloc(sizeof *copy + size);
  *copy = (struct copy){pending, source, destination, size};
  return copy;
}

static int keep_unless(int failure, struct copy* copy) {
  if (failure) {
    free(copy);
  } else {
    pending = copy;
  }
  return failure;
}

static int late_upload(address to, const void* from, size_t size, void* stream) {
  struct copy* copy = new_copy(from, NULL, size);
  memcpy(copy->bytes, from, size);
  return keep_unless(upload(to, from, size, stream), copy);
}

static int late_download(void* to, address from, size_t size, void* stream) {
  struct copy* copy = new_copy(NULL, to, size);
  return keep_unless(download(copy->bytes, from, size, stream), copy);
}

// ASan finds memory that has been freed.
static void finish(struct copy* copy) {
  if (copy == NULL) return;
  finish(copy->older);
  if (copy->destination != NULL) {
    memcpy(copy->destination, copy->bytes, copy->size);
  } else if (memcmp(copy->source, copy->bytes, copy->size) != 0) {
    fputs("the host's memory changed during an upload\n", stderr);
    abort();
  }
  free(copy);
}

static int finishing_synchronize(void* stream) {
  const int result = synchronize(stream);
  finish(pending);
  pending = NULL;
  return result;
}

void* __real_dlsym(void* library, const char* name);

void* __wrap_dlsym(void* library, const char* name) {
  void* found = __real_dlsym(library, name);
  if (strcmp(name, "cuMemcpyHtoDAsync_v2") == 0) return upload = found, late_upload;
  if (strcmp(name, "cuMemcpyDtoHAsync_v2") == 0) return download = found, late_download;
  if (strcmp(name, "cuStreamSynchronize") == 0) return synchronize = found, finishing_synchronize;
  return found;
}
