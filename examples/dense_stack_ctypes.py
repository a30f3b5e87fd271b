"""Calls the library of dense_stack.plan from Python, and holds its result against NumPy's.

    doorbell host dense_stack.plan -o dense_stack --library
    cc -shared -fPIC dense_stack.c -o libdense_stack.so -ldl -lm -lpthread
    python3 dense_stack_ctypes.py ./libdense_stack.so
"""
import ctypes
import sys
from ctypes import byref, c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

library = ctypes.CDLL(sys.argv[1])


def pointer_from(name: str, *arguments: Any) -> c_void_p:
    function = getattr(library, "futhark_" + name)
    function.restype = c_void_p
    return c_void_p(function(*arguments))


config = pointer_from("context_config_new")
context = pointer_from("context_new", config)


def stop_on_error() -> None:
    if message := pointer_from("context_get_error", context):
        sys.exit(ctypes.string_at(message).decode())


def call(name: str, *arguments: Any) -> None:
    getattr(library, "futhark_" + name)(context, *arguments)
    stop_on_error()


def upload(kind: str, array: NDArray[Any]) -> c_void_p:
    made = pointer_from("new_" + kind, context, c_void_p(array.ctypes.data),
                        *map(c_int64, array.shape))
    stop_on_error()
    return made


stop_on_error()
random = np.random.default_rng(1)
w = random.uniform(-0.1, 0.1, (4, 256, 256)).astype(np.float16)
x = random.uniform(-1, 1, (256, 256)).astype(np.float32)
y = np.empty_like(x)

device_w, device_x, device_y = upload("f16_3d", w), upload("f32_2d", x), c_void_p()
call("set_weight_w", device_w)
call("entry_main", byref(device_y), device_x)
call("values_f32_2d", device_y, c_void_p(y.ctypes.data))
call("context_sync")

for kind, array in ("f16_3d", device_w), ("f32_2d", device_x), ("f32_2d", device_y):
    call("free_" + kind, array)
library.futhark_context_free(context)
library.futhark_context_config_free(config)

expected = x
for layer in w:
    expected = expected.astype(np.float16).astype(np.float32) @ layer.astype(np.float32).T
np.testing.assert_allclose(y, expected, atol=5e-3)
print("The result agrees with NumPy's.")
