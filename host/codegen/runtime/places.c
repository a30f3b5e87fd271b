// Where a path leads, and which files a program reads and writes, so that it can refuse to write
// over one that it reads, or twice to one. Functions that fail leave the reason in errno.
#pragma once

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/codegen/runtime/program.h"

struct rt_path {
  char text[PATH_MAX];
};

// The length of the path up to and with its last slash.
static int rt_directory_length(const char* path) {
  const char* slash = strrchr(path, '/');
  return slash == NULL ? 0 : (int)(slash + 1 - path);
}

// `name` in the directory that holds `path`.
static bool rt_beside(const char* path, const char* name, struct rt_path* result) {
  struct rt_path joined;
  const int length = snprintf(joined.text, sizeof joined.text, "%.*s%s",
                              *name == '/' ? 0 : rt_directory_length(path), path, name);
  *result = joined;
  errno = ENAMETOOLONG;
  return length < (int)sizeof joined.text;
}

// Unlike realpath, it follows a link to a file that is not there yet.
static bool rt_follow_links(const char* path, struct rt_path* end) {
  enum { RT_MAX_LINKS = 40 };
  bool is_followed = rt_beside("", path, end);
  for (int links = 0; is_followed && links <= RT_MAX_LINKS; ++links) {
    struct rt_path target = {""};
    if (readlink(end->text, target.text, sizeof target.text - 1) < 0) return true;
    is_followed = rt_beside(end->text, target.text, end);
  }
  if (is_followed) errno = ELOOP;
  return false;
}

// Whether the path is one such as /dev/stdout. It stands for a file that is open already, whose
// name may be gone.
static bool rt_names_descriptor(const char* path) {
  return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
         strncmp(path, "/proc/", 6) == 0;
}

// Standard output or error, if the path stands for its descriptor; otherwise NULL.
static FILE* rt_standard_stream(const char* path) {
  struct stat named;
  if (!rt_names_descriptor(path) || stat(path, &named) != 0) return NULL;
  for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; ++descriptor) {
    struct stat opened;
    if (fstat(descriptor, &opened) != 0) continue;
    if (opened.st_dev != named.st_dev || opened.st_ino != named.st_ino) continue;
    return descriptor == STDOUT_FILENO ? stdout : stderr;
  }
  return NULL;
}

// A file's inode or, for one that is not there yet, its directory's inode and its name.
struct rt_place {
  bool holds_data;  // A pipe or a device has nothing to overwrite.
  dev_t device;
  ino_t inode;
  char name[NAME_MAX + 1];
};

static struct rt_place rt_place_of(const struct stat* status) {
  return (struct rt_place){S_ISREG(status->st_mode), status->st_dev, status->st_ino, ""};
}

// Finds the file that a write to `path` would reach. It fails if that cannot be written, so that no
// run is wasted.
static bool rt_find_place_to_write(const char* path, struct rt_place* place) {
  struct stat status;
  *place = (struct rt_place){0};
  if (rt_standard_stream(path) != NULL) return true;
  if (stat(path, &status) == 0) {
    *place = rt_place_of(&status);
    errno = EISDIR;
    return !S_ISDIR(status.st_mode) && access(path, W_OK) == 0;
  }
  struct rt_path end;
  struct rt_path directory;
  if (errno != ENOENT || *path == '\0' || !rt_follow_links(path, &end) ||
      !rt_beside(end.text, ".", &directory) || stat(directory.text, &status) != 0) {
    return false;
  }
  *place = rt_place_of(&status);
  place->holds_data = true;
  snprintf(place->name, sizeof place->name, "%.*s", NAME_MAX,
           end.text + rt_directory_length(end.text));
  return access(directory.text, W_OK) == 0;
}

// One use of one file.
struct rt_use {
  struct rt_use* older;
  struct rt_place place;
  bool is_written;
  int state;         // Whose checkpoint the file is, or -1.
  const char* user;  // Such as "--in".
};

// An earlier use that the new one would spoil or be spoilt by, or NULL. A state may be saved over
// the checkpoint that it was read from.
static const struct rt_use* rt_find_clash(const struct rt_use* earlier, const struct rt_use* use) {
  const struct rt_place* place = &use->place;
  for (; place->holds_data && earlier != NULL; earlier = earlier->older) {
    const bool is_same = earlier->place.holds_data && earlier->place.device == place->device &&
                         earlier->place.inode == place->inode &&
                         strcmp(earlier->place.name, place->name) == 0;
    const bool is_checkpoint =
        use->state >= 0 && use->state == earlier->state && use->is_written != earlier->is_written;
    if (is_same && (use->is_written || earlier->is_written) && !is_checkpoint) return earlier;
  }
  return NULL;
}
