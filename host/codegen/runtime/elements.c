// Element types, and numbers as their bits. The host is little-endian, as the GPU is.
#pragma once

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "host/codegen/runtime/program.h"

static const struct {
  const char* name;
  size_t size;
  bool is_signed;
  int fraction_bits;  // 0 for an integer.
} rt_elements[] = {
    {"f16", 2, true, 10}, {"bf16", 2, true, 7}, {"f32", 4, true, 23}, {"f64", 8, true, 52},
    {"i8", 1, true, 0},   {"u8", 1, false, 0},  {"i16", 2, true, 0},  {"u16", 2, false, 0},
    {"i32", 4, true, 0},  {"u32", 4, false, 0}, {"i64", 8, true, 0},  {"u64", 8, false, 0},
};

static bool rt_is_float(enum rt_element element) { return rt_elements[element].fraction_bits != 0; }

static uint64_t rt_top_bit(enum rt_element element) {
  return (uint64_t)1 << (8 * rt_elements[element].size - 1);
}

static uint64_t rt_load(const void* bytes, size_t size) {
  uint64_t bits = 0;
  memcpy(&bits, bytes, size);
  return bits;
}

// An integer's value, or a float's bits.
static rt_int rt_value_of(enum rt_element element, uint64_t bits) {
  const bool is_negative =
      !rt_is_float(element) && rt_elements[element].is_signed && (bits & rt_top_bit(element)) != 0;
  return is_negative ? bits - 2 * (rt_int)rt_top_bit(element) : bits;
}

static uint64_t rt_infinity(enum rt_element element) {
  return rt_top_bit(element) - ((uint64_t)1 << rt_elements[element].fraction_bits);
}

// The exponent of the least normal number.
static int rt_least_exponent(enum rt_element element) {
  return 1 - (int)(rt_infinity(element) >> rt_elements[element].fraction_bits) / 2;
}

// Rounds to nearest, ties to even. A NaN has every bit set but the sign.
static uint64_t rt_encode_float(enum rt_element element, double value) {
  if (isnan(value)) return rt_top_bit(element) - 1;
  const uint64_t sign = signbit(value) ? rt_top_bit(element) : 0;
  if (isinf(value)) return sign | rt_infinity(element);
  const int fraction_bits = rt_elements[element].fraction_bits;
  const int least = rt_least_exponent(element);
  const int exponent = value != 0 && ilogb(value) > least ? ilogb(value) : least;
  // The leading bit, and any carry from rounding, add themselves to the exponent field.
  const uint64_t magnitude = ((uint64_t)(exponent - least) << fraction_bits) +
                             (uint64_t)rint(ldexp(fabs(value), fraction_bits - exponent));
  return sign | (magnitude < rt_infinity(element) ? magnitude : rt_infinity(element));
}

static double rt_decode_float(enum rt_element element, uint64_t bits) {
  const uint64_t magnitude = bits & (rt_top_bit(element) - 1);
  const double sign = (bits & rt_top_bit(element)) != 0 ? -1 : 1;
  if (magnitude > rt_infinity(element)) return NAN;
  if (magnitude == rt_infinity(element)) return sign * INFINITY;
  const int fraction_bits = rt_elements[element].fraction_bits;
  const uint64_t field = magnitude >> fraction_bits;
  const uint64_t doublings = field == 0 ? 0 : field - 1;
  return sign * ldexp((double)(magnitude - (doublings << fraction_bits)),
                      (int)doublings + rt_least_exponent(element) - fraction_bits);
}

// A short string that is returned by value, so that a call can stand in the arguments of printf.
struct rt_words {
  char text[RT_MAX_RANK * 22 + 1];
};

static struct rt_words rt_decimal(rt_int value) {
  char backwards[48];
  int length = 0;
  rt_int rest = value;
  do {
    backwards[length++] = (char)('0' + (rest < 0 ? -(rest % 10) : rest % 10));
    rest /= 10;
  } while (rest != 0);
  if (value < 0) backwards[length++] = '-';
  struct rt_words words = {""};
  for (int i = 0; i < length; ++i) words.text[i] = backwards[length - 1 - i];
  return words;
}

// Such as "[2][3]".
static struct rt_words rt_brackets(int rank, const int64_t* sizes) {
  struct rt_words words = {""};
  for (int i = 0; i < rank; ++i) {
    const size_t used = strlen(words.text);
    snprintf(words.text + used, sizeof words.text - used, "[%lld]", (long long)sizes[i]);
  }
  return words;
}

// False if a size is negative, or if no plan could have so large a buffer.
static bool rt_bytes_of(const struct rt_type* type, const int64_t* shape, size_t* bytes) {
  const rt_int limit = (rt_int)1 << 49;
  rt_int product = rt_elements[type->element].size;
  for (int i = 0; i < type->rank; ++i) {
    if (shape[i] < 0) return false;
    product = (product > limit ? limit + 1 : product) * shape[i];
  }
  *bytes = (size_t)product;
  return product <= limit;
}
