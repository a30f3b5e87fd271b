// The files that the command line names, checked against each other before anything is written.
#pragma once

#include "host/codegen/runtime/places.c"
#include "host/codegen/runtime/text.c"

static bool rt_note_use(struct rt_use** uses, struct rt_use use) {
  struct rt_use* noted = malloc(sizeof *noted);
  if (noted == NULL) return rt_complain("the host is out of memory");
  *noted = use;
  noted->older = *uses;
  *uses = noted;
  return true;
}

static void rt_free_uses(struct rt_use* uses) {
  while (uses != NULL) {
    struct rt_use* older = uses->older;
    free(uses);
    uses = older;
  }
}

// The files that every run uses. Logs and profiles go to standard error.
static bool rt_note_standing_uses(struct rt_use** uses) {
  static const char* const streams[] = {"standard input", "standard output", "standard error"};
  struct stat status;
  for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fstat(descriptor, &status) != 0) continue;
    const struct rt_use use = {NULL, rt_place_of(&status), descriptor != STDIN_FILENO, -1,
                               streams[descriptor]};
    if (!rt_note_use(uses, use)) return false;
  }
  return stat("/proc/self/exe", &status) != 0 ||
         rt_note_use(uses, (struct rt_use){NULL, rt_place_of(&status), false, -1, "this program"});
}

static bool rt_add_use(struct rt_use** uses, const char* path, struct rt_use use) {
  const struct rt_use* clash = rt_find_clash(*uses, &use);
  if (clash == NULL) return rt_note_use(uses, use);
  return rt_complain("%s and %s both use '%s', and one would overwrite it", clash->user, use.user,
                     path);
}

// `path` is NULL if the flag was not given. A file that is missing is reported when it is read.
static bool rt_will_read(struct rt_use** uses, const char* flag, const char* path, int state) {
  struct stat status;
  return path == NULL || stat(path, &status) != 0 ||
         rt_add_use(uses, path, (struct rt_use){NULL, rt_place_of(&status), false, state, flag});
}

static bool rt_will_write(struct rt_use** uses, const char* flag, const char* path, int state) {
  if (path == NULL) return true;
  struct rt_place place;
  return rt_find_place_to_write(path, &place)
             ? rt_add_use(uses, path, (struct rt_use){NULL, place, true, state, flag})
             : rt_complain("cannot write '%s': %s", path, strerror(errno));
}
