"""UFO's pipelines, against NumPy."""

import subprocess

import numpy as np

SIDE = 64


def through(*tasks: str) -> np.ndarray:
    read = f"read path=in.raw raw-width={SIDE} raw-height={SIDE} raw-bitdepth=32"
    pipeline = " ! ".join([read, *tasks, "write filename=out.raw"])
    subprocess.run(["ufo-launch", "--quiet", *pipeline.split()], check=True)
    return np.fromfile("out.raw", np.float32).reshape(SIDE, -1)


image = np.random.default_rng(1).random((SIDE, SIDE), np.float32)
image.tofile("in.raw")
spectrum = through("fft dimensions=2").view(np.complex64)
np.testing.assert_allclose(spectrum, np.fft.fft2(image), atol=1e-3)
turned = through("calculate expression=sqrt(v)", "transpose", "flip")
np.testing.assert_allclose(turned, np.sqrt(image).T[:, ::-1], rtol=1e-6)
# The filter leaves the border unwritten.
windows = np.lib.stride_tricks.sliding_window_view(image, (3, 3))
np.testing.assert_equal(through("median-filter")[1:-1, 1:-1], np.median(windows, (2, 3)))
