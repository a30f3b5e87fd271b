// Computes a plan's expressions, exactly as doorbell does.
#pragma once

#include "host/codegen/runtime/elements.c"

struct rt_frame {
  const struct rt_step* steps;
  rt_int* values;  // One for each step.
  const rt_int* params;
  uint32_t counters[RT_MAX_DEPTH];
};

static double rt_real(rt_int held) {
  double real = 0;
  memcpy(&real, &held, sizeof real);
  return real;
}

static rt_int rt_hold(double real) { return rt_load(&real, sizeof real); }

static double rt_combine(enum rt_op op, double a, double b) {
  switch (op) {
    case RT_REAL_SQRT:
      return sqrt(a);
    case RT_REAL_ADD:
      return a + b;
    case RT_REAL_SUBTRACT:
      return a - b;
    case RT_REAL_MULTIPLY:
      return a * b;
    case RT_REAL_DIVIDE:
      return a / b;
    case RT_REAL_MIN:
      return fmin(a, b);
    case RT_REAL_MAX:
      return fmax(a, b);
    case RT_REAL_POW:
      return pow(a, b);
    case RT_REAL_LESS:
      return a < b;
    case RT_REAL_LESS_EQUAL:
      return a <= b;
    default:
      return a == b;
  }
}

static rt_int rt_quotient(rt_int a, rt_int b) {
  return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0));
}

// False if a sum or a product is not below 2^127 in magnitude.
static bool rt_take_step(struct rt_frame* frame, const struct rt_step* step, rt_int* result) {
  const rt_int* values = frame->values;
  const rt_int too_low = RT_WIDE(INT64_MIN, 0);
  switch (step->op) {
    case RT_CONSTANT:
      *result = step->constant;
      break;
    case RT_PARAM:
      *result = frame->params[step->a];
      break;
    case RT_COUNTER:
      *result = frame->counters[step->a];
      break;
    case RT_ADD:
      return !__builtin_add_overflow(values[step->a], values[step->b], result) && *result > too_low;
    case RT_MULTIPLY:
      return !__builtin_mul_overflow(values[step->a], values[step->b], result) && *result > too_low;
    case RT_QUOTIENT:
      *result = rt_quotient(values[step->a], values[step->b]);
      break;
    case RT_IS_NEGATIVE:
      *result = values[step->a] < 0;
      break;
    case RT_IS_ZERO:
      *result = values[step->a] == 0;
      break;
    case RT_SELECT:
      *result = values[values[step->a] != 0 ? step->b : step->c];
      break;
    case RT_REAL_OF_INTEGER:
      *result = rt_hold((double)values[step->a]);
      break;
    case RT_REAL_OF_BITS:
      *result = rt_hold(rt_decode_float(step->b, (uint64_t)values[step->a]));
      break;
    case RT_ROUND:
      *result = rt_is_float(step->b) ? rt_encode_float(step->b, rt_real(values[step->a]))
                                     : rt_real(values[step->a]) != 0;
      break;
    default:
      *result = rt_hold(rt_combine(step->op, rt_real(values[step->a]), rt_real(values[step->b])));
  }
  return true;
}

static bool rt_take_steps(struct rt_frame* frame, int first, int end) {
  for (int i = first; i < end; ++i) {
    if (!rt_take_step(frame, &frame->steps[i], &frame->values[i])) return false;
  }
  return true;
}
