"""PyOpenCL's generated kernels, against NumPy. Any text in a build log would be a warning."""

import numpy as np
import pyopencl as cl
from numpy.testing import assert_allclose, assert_array_equal
from pyopencl import algorithm, array, clmath, clrandom

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)

reals = clrandom.rand(queue, 100_000, np.float64)  # type: ignore[no-untyped-call]
assert_allclose(reals.get().mean(), 0.5, atol=0.01)
assert_allclose(clmath.exp(clmath.sin(reals)).get(), np.exp(np.sin(reals.get())), rtol=1e-14)
assert_allclose(array.dot(reals, reals).get(), reals.get() @ reals.get(), rtol=1e-12)

complexes = reals.astype(np.complex64) * np.complex64(1 + 2j) + 1
assert_allclose((1 / complexes).get(), 1 / complexes.get(), rtol=1e-5)

integers = (reals * 1000).astype(np.int32)
assert_array_equal(array.cumsum(integers).get(), np.cumsum(integers.get()))
sort = algorithm.RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
(ordered,), _ = sort(integers, key_bits=10)
assert_array_equal(ordered.get(), np.sort(integers.get()))
