"""Kernels of Intel's SYCL compiler, through dpnp, against NumPy.

With a number of elements as its argument it also prints each job's first and best time.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from dpnp import tensor
from numpy.testing import assert_allclose

is_timed = len(sys.argv) > 1
count = int(sys.argv[1]) if is_timed else 10_000
side = int(count**0.5)

random = np.random.default_rng(1)
floats = random.random(count, dtype=np.float32)
doubles = random.random(count)
integers = random.integers(-1000, 1000, count, dtype=np.int32)
matrix = floats[: side * side].reshape(side, side)

# Each takes the module to compute with, and its array.
JOBS: dict[str, tuple[Callable[[Any, Any], Any], Any]] = {
    "add": (lambda _, a: a + a, floats),
    "add, transposed": (lambda _, a: a.T + a, matrix),
    "exp": (lambda module, a: module.exp(a), floats),
    "sin, double": (lambda module, a: module.sin(a), doubles),
    "exp, complex": (lambda module, a: module.exp(a), floats * np.complex64(1 + 2j)),
    "multiply, half": (lambda _, a: a * a, floats.astype(np.float16)),
    "sum": (lambda module, a: module.sum(a), floats),
    "sum of columns": (lambda module, a: module.sum(a, axis=0), matrix),
    "argmax": (lambda module, a: module.argmax(a), floats),
    "cumulative sum": (lambda module, a: module.cumulative_sum(a), integers),
    "select by mask": (lambda _, a: a[a > 0.5], floats),
    "merge sort": (lambda module, a: module.sort(a), floats),
    "radix sort": (lambda module, a: module.sort(a), integers.astype(np.int16)),
    "matrix product": (lambda _, a: a @ a, matrix[: side // 2, : side // 2].copy()),
}

for name, (job, host) in JOBS.items():
    array = tensor.asarray(host)
    milliseconds = []
    for _ in range(6 if is_timed else 2):
        array.sycl_queue.wait()
        start = time.perf_counter()
        result = job(tensor, array)
        array.sycl_queue.wait()
        milliseconds.append(1000 * (time.perf_counter() - start))
    expected = job(np, host)
    tolerance = np.finfo(expected.dtype).eps ** 0.6 if expected.dtype.kind in "fc" else 0
    assert_allclose(tensor.asnumpy(result), expected, rtol=tolerance, err_msg=name)
    if is_timed:
        print(f"{name:16} {milliseconds[0]:8.1f} {min(milliseconds):8.1f}", flush=True)
