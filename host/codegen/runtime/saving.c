// Saves a set of files whole or not at all. Each is written in full under another name, and only
// then are they renamed. It needs no context.
//
//   struct rt_saving saving;
//   rt_begin_saving(&saving);
//   FILE* file = rt_open_output(&saving, path);
//   if (file != NULL) fputs("data", file);
//   if (!rt_end_saving(&saving)) puts(saving.error);
#pragma once

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>

#include "host/codegen/runtime/places.c"

enum rt_way {
  RT_STAGED,
  // A client such as Futhark's for Python makes an empty file, and reads it through the descriptor
  // that it still holds. Such a file has nothing to lose, and is emptied again after a failure.
  RT_INTO_EMPTY,
  RT_DIRECT  // To a pipe, a device or a descriptor.
};

struct rt_output {
  struct rt_output* older;
  const char* path;
  enum rt_way way;
  FILE* file;  // Until it is closed.
  struct rt_path destination, temporary;
};

// These signals are put off until the temporary files are gone.
static const int rt_ending_signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};
enum { RT_ENDING_SIGNAL_COUNT = sizeof rt_ending_signals / sizeof rt_ending_signals[0] };
static volatile sig_atomic_t rt_held_signal;

struct rt_saving {
  struct rt_output* newest;
  struct sigaction actions[RT_ENDING_SIGNAL_COUNT];  // To put back.
  char error[1024];                                  // Of the first failure; empty if none.
};

static void rt_hold_signal(int number) { rt_held_signal = number; }

static void rt_begin_saving(struct rt_saving* saving) {
  struct sigaction hold = {.sa_handler = rt_hold_signal};
  saving->newest = NULL;
  saving->error[0] = '\0';
  sigemptyset(&hold.sa_mask);
  for (int i = 0; i < RT_ENDING_SIGNAL_COUNT; ++i) {
    sigaction(rt_ending_signals[i], NULL, &saving->actions[i]);
    if (saving->actions[i].sa_handler != SIG_IGN) sigaction(rt_ending_signals[i], &hold, NULL);
  }
}

// Records the first failure, with errno as its reason.
static void rt_cannot_write(struct rt_saving* saving, const char* path) {
  if (saving->error[0] != '\0') return;
  snprintf(saving->error, sizeof saving->error, "cannot write '%.800s': %s", path, strerror(errno));
}

// `replaced` is NULL for a new file. Otherwise the temporary file is private until it has the
// replaced file's owner and mode. If it cannot have that file's group, it gives its own group no
// rights.
static FILE* rt_open_temporary(struct rt_output* output, const struct stat* replaced) {
  if (!rt_follow_links(output->path, &output->destination)) return NULL;
  struct rt_path path;
  int descriptor = -1;
  for (unsigned ordinal = 0; descriptor < 0; ++ordinal) {
    char name[64];
    snprintf(name, sizeof name, ".doorbell-%ld-%u", (long)getpid(), ordinal);
    if (!rt_beside(output->destination.text, name, &path)) return NULL;
    descriptor = open(path.text, O_WRONLY | O_CREAT | O_EXCL, replaced != NULL ? 0600 : 0666);
    if (descriptor < 0 && errno != EEXIST) return NULL;
  }
  output->temporary = path;
  if (replaced != NULL) {
    const bool has_group = fchown(descriptor, replaced->st_uid, replaced->st_gid) == 0 ||
                           fchown(descriptor, (uid_t)-1, replaced->st_gid) == 0;
    // It fails on a file system that has no modes to keep.
    (void)fchmod(descriptor, replaced->st_mode & (has_group ? 0777 : 0707));
  }
  FILE* file = fdopen(descriptor, "wb");
  if (file == NULL) close(descriptor);
  return file;
}

static FILE* rt_open_by_kind(struct rt_output* output) {
  struct stat status;
  output->way = RT_DIRECT;
  FILE* stream = rt_standard_stream(output->path);
  if (stream != NULL) return stream;
  const bool exists = stat(output->path, &status) == 0;
  if (!exists || (S_ISREG(status.st_mode) && !rt_names_descriptor(output->path))) {
    output->way = exists && status.st_size == 0 ? RT_INTO_EMPTY : RT_STAGED;
  }
  return output->way == RT_STAGED ? rt_open_temporary(output, exists ? &status : NULL)
                                  : fopen(output->path, "wb");
}

// Closes the file that is being written. Returns whether all has gone well so far.
static bool rt_close_output(struct rt_saving* saving) {
  struct rt_output* output = saving->newest;
  if (output != NULL && output->file != NULL) {
    FILE* file = output->file;
    output->file = NULL;
    if (fflush(file) != 0 || ferror(file) ||
        (output->way == RT_STAGED && fsync(fileno(file)) != 0)) {
      rt_cannot_write(saving, output->path);
    }
    if (file != stdout && file != stderr && fclose(file) != 0) {
      rt_cannot_write(saving, output->path);
    }
  }
  if (rt_held_signal != 0) strcpy(saving->error, "a signal came, so nothing is saved");
  return saving->error[0] == '\0';
}

// Opens the next file of the set, or returns NULL once anything has failed. The file lasts until
// the next is opened, and the path must last as long as the saving.
static FILE* rt_open_output(struct rt_saving* saving, const char* path) {
  if (!rt_close_output(saving)) return NULL;
  struct rt_output* output = calloc(1, sizeof *output);
  if (output != NULL) {
    output->older = saving->newest;
    output->path = path;
    saving->newest = output;
    output->file = rt_open_by_kind(output);
    if (output->file != NULL) return output->file;
  }
  rt_cannot_write(saving, path);
  return NULL;
}

// Puts the files in place, or after a failure leaves all as they were.
static bool rt_end_saving(struct rt_saving* saving) {
  bool is_whole = rt_close_output(saving);
  while (saving->newest != NULL) {
    struct rt_output* output = saving->newest;
    saving->newest = output->older;
    if (is_whole && output->way == RT_STAGED &&
        rename(output->temporary.text, output->destination.text) != 0) {
      rt_cannot_write(saving, output->path);
      is_whole = false;
    }
    if (!is_whole && output->temporary.text[0] != '\0') unlink(output->temporary.text);
    if (!is_whole && output->way == RT_INTO_EMPTY && truncate(output->path, 0) != 0) {
      rt_cannot_write(saving, output->path);
    }
    free(output);
  }
  for (int i = 0; i < RT_ENDING_SIGNAL_COUNT; ++i) {
    sigaction(rt_ending_signals[i], &saving->actions[i], NULL);
  }
  if (rt_held_signal != 0) raise(rt_held_signal);
  return is_whole;
}
