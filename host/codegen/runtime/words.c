// Reads a line of the server's protocol, and splits it into words. It needs no context.
#pragma once

#include <stdio.h>
#include <string.h>

#include "host/codegen/runtime/program.h"

enum { RT_MAX_LINE = 1 << 20 };

struct rt_line {
  const char* error;  // NULL if it has words.
  int count;
  char* words[RT_MAX_LINE / 2 + 1];
  char text[RT_MAX_LINE + 1];
};

// A word ends at a space, or stands in double quotes.
static const char* rt_split_words(struct rt_line* line, char* rest) {
  const char* const spaces = " \t\r";
  while (*(rest += strspn(rest, spaces)) != '\0') {
    const bool is_quoted = *rest == '"';
    rest += is_quoted;
    line->words[line->count++] = rest;
    rest += strcspn(rest, is_quoted ? "\"" : spaces);
    if (*rest == '\0' && is_quoted) return "a quote is left open";
    if (*rest != '\0') *rest++ = '\0';
  }
  return line->count == 0 ? "the line is empty" : NULL;
}

// False at the end of the input. A line that is too long is read to its end.
static bool rt_read_line(FILE* in, struct rt_line* line) {
  size_t length = 0;
  int next = 0;
  line->error = NULL;
  line->count = 0;
  while ((next = getc(in)) != EOF && next != '\n') {
    if (next == '\0') line->error = "the line holds a NUL byte";
    if (length == RT_MAX_LINE) line->error = "the line is longer than 1 MiB";
    if (length < RT_MAX_LINE) line->text[length++] = (char)next;
  }
  line->text[length] = '\0';
  const bool has_mark = strncmp(line->text, "\xEF\xBB\xBF", 3) == 0;
  if (line->error == NULL) line->error = rt_split_words(line, line->text + (has_mark ? 3 : 0));
  return next != EOF || length != 0;
}
