// One number of Futhark's text format.
#pragma once

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "host/codegen/runtime/elements.c"

static bool rt_parse_integer(enum rt_element element, const char* text, uint64_t* bits) {
  const char* digits = text + (*text == '-' || *text == '+');
  if (!isdigit((unsigned char)*digits)) return false;
  // Futhark takes C's prefixes, but reads a u64 in decimal even after a 0.
  const bool is_decimal = element == RT_U64 && tolower((unsigned char)digits[1]) != 'x';
  char* end = NULL;
  errno = 0;
  const rt_int magnitude = strtoull(digits, &end, is_decimal ? 10 : 0);
  const rt_int value = *text == '-' ? -magnitude : magnitude;
  *bits = rt_load(&value, rt_elements[element].size);
  return errno == 0 && *end == '\0' && rt_value_of(element, *bits) == value;
}

static bool rt_parse_float(enum rt_element element, const char* text, uint64_t* bits) {
  const bool is_negative = *text == '-';
  const char* rest = text + (is_negative || *text == '+');
  const size_t length = strlen(rt_elements[element].name);
  if (strncmp(rest, rt_elements[element].name, length) == 0) {
    const uint64_t quiet = (uint64_t)1 << (rt_elements[element].fraction_bits - 1);
    const bool is_nan = strcmp(rest + length, ".nan") == 0;
    *bits = rt_infinity(element) | (is_nan ? quiet : 0) | (is_negative ? rt_top_bit(element) : 0);
    return is_nan || strcmp(rest + length, ".inf") == 0;
  }
  if (!isdigit((unsigned char)*rest) && *rest != '.') return false;
  char* end = NULL;
  // An f32 is parsed with strtof. Going through a double would round it twice.
  *bits = rt_encode_float(element, element == RT_F32 ? strtof(text, &end) : strtod(text, &end));
  return end != text && *end == '\0';
}

// Parses a number of that type. It edits `text`, removing underscores and the type's suffix.
static bool rt_parse_number(enum rt_element element, char* text, uint64_t* bits) {
  size_t length = 0;
  for (const char* from = text; *from != '\0'; ++from) {
    if (*from != '_') text[length++] = *from;
  }
  const size_t suffix = strlen(rt_elements[element].name);
  if (length > suffix && memcmp(text + length - suffix, rt_elements[element].name, suffix) == 0) {
    length -= suffix;
  }
  text[length] = '\0';
  return (rt_is_float(element) ? rt_parse_float : rt_parse_integer)(element, text, bits);
}

// Whether a float that was parsed from `text` is infinite, though the text does not say so.
static bool rt_overflowed(enum rt_element element, const char* text, uint64_t bits) {
  return rt_is_float(element) && isinf(rt_decode_float(element, bits)) && !strstr(text, ".inf");
}

// A whole number in decimal, with nothing around it.
static bool rt_parse_count(const char* text, int64_t* count) {
  char* end = NULL;
  errno = 0;
  *count = strtoll(text, &end, 10);
  return isdigit((unsigned char)text[*text == '-']) && errno == 0 && *end == '\0';
}
