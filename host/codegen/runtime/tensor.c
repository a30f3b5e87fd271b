// A scalar or an array in the host's memory, as Futhark's two formats carry it.
#pragma once

#include <stdlib.h>

#include "host/codegen/runtime/elements.c"

enum { RT_BINARY_VERSION = 2 };

struct rt_tensor {
  const struct rt_type* type;
  int64_t shape[RT_MAX_RANK];
  size_t bytes;
  char* data;  // From malloc.
};

static void rt_print_element(FILE* out, enum rt_element element, const char* data) {
  const char* name = rt_elements[element].name;
  const uint64_t bits = rt_load(data, rt_elements[element].size);
  if (!rt_is_float(element)) {
    fprintf(out, "%s%s", rt_decimal(rt_value_of(element, bits)).text, name);
    return;
  }
  const double value = rt_decode_float(element, bits);
  if (isfinite(value)) {
    fprintf(out, "%.*g%s", element == RT_F64 ? 17 : 9, value, name);
  } else {
    fprintf(out, "%s%s.%s", value < 0 ? "-" : "", name, isnan(value) ? "nan" : "inf");
  }
}

// Returns where the data of the next row starts.
static const char* rt_print_rows(FILE* out, const struct rt_tensor* tensor, int depth,
                                 const char* data) {
  if (depth == tensor->type->rank) {
    rt_print_element(out, tensor->type->element, data);
    return data + rt_elements[tensor->type->element].size;
  }
  for (int64_t i = 0; i < tensor->shape[depth]; ++i) {
    fputs(i == 0 ? "[" : ", ", out);
    data = rt_print_rows(out, tensor, depth + 1, data);
  }
  fputc(']', out);
  return data;
}

// Reports no failure itself, so the caller must check ferror.
static void rt_write_tensor(FILE* out, const struct rt_tensor* tensor, bool is_binary) {
  const int rank = tensor->type->rank;
  const char* name = rt_elements[tensor->type->element].name;
  if (is_binary) {
    fprintf(out, "b%c%c%4s", RT_BINARY_VERSION, rank, name);
    fwrite(tensor->shape, sizeof tensor->shape[0], rank, out);
    if (tensor->bytes != 0) fwrite(tensor->data, 1, tensor->bytes, out);
  } else if (tensor->bytes == 0) {
    fprintf(out, "empty(%s%s)", rt_brackets(rank, tensor->shape).text, name);
  } else {
    rt_print_rows(out, tensor, 0, tensor->data);
  }
}
