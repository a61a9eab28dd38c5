"""Reikna's FFT and matrix product, which are written for GPUs, against NumPy."""

import numpy as np
from numpy.testing import assert_allclose
from reikna import cluda
from reikna.fft import FFT
from reikna.linalg import MatrixMul

thread = cluda.ocl_api().Thread.create()
real, imaginary = np.random.default_rng(1).standard_normal((2, 512, 512), np.float32)

signal = thread.to_device(real + 1j * imaginary)
FFT(signal).compile(thread)(signal, signal)
assert_allclose(signal.get(), np.fft.fft2(real + 1j * imaginary), atol=0.01)

left, right = thread.to_device(real), thread.to_device(imaginary)
product = thread.empty_like(left)
MatrixMul(left, right).compile(thread)(product, left, right)
assert_allclose(product.get(), real @ imaginary, atol=1e-3)
