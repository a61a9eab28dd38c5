"""FAST's filters on 2D and 3D images, against NumPy and SciPy."""

from typing import Any

import fast
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage


def apply(process: Any, pixels: Any) -> Any:
    image = fast.Image.createFromArray(pixels[..., None])
    return np.array(process.connect(image).runAndGetOutputData())


random = np.random.default_rng(1)

# The gradient of a volume is written to a 3D image, in a format that FAST picks from the list.
volume = random.random((32, 64, 64), np.float32)
gradient = apply(fast.ImageGradient.create(), volume)
assert_array_equal(gradient[:, :, 1:-1, 0], (volume[:, :, 2:] - volume[:, :, :-2]) / 2)
assert_array_equal(gradient[1:-1, :, :, 2], (volume[2:] - volume[:-2]) / 2)
assert_array_equal(apply(fast.BinaryThresholding.create(0.5), volume)[..., 0], volume >= 0.5)

picture = random.random((512, 512), np.float32)
smooth = apply(fast.GaussianSmoothing.create(1.5, 9), picture)[..., 0]
assert_allclose(smooth, ndimage.gaussian_filter(picture, 1.5, mode="nearest", radius=4), atol=1e-5)
specks = (picture > 0.99).astype(np.uint8)
grown = apply(fast.Dilation.create(3), specks)[..., 0]
assert_array_equal(grown, ndimage.binary_dilation(specks))
