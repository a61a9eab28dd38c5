"""clEsperanto segments a volume. Each step is compared with SciPy's."""

import numpy as np
import pyclesperanto as cle
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

volume = np.random.default_rng(1).random((32, 128, 128), np.float32)

smooth = cle.pull(cle.gaussian_blur(volume, sigma_x=2, sigma_y=2, sigma_z=2))
assert_allclose(smooth, ndimage.gaussian_filter(volume, 2, mode="nearest"), atol=1e-3)

median = cle.pull(cle.median(smooth, radius_x=1, radius_y=1, radius_z=1))
assert_array_equal(median, ndimage.median_filter(smooth, 3, mode="nearest"))

mask = cle.greater_constant(median, scalar=0.53)
labels = cle.pull(cle.connected_component_labeling(mask, connectivity="box"))
expected, _ = ndimage.label(median > np.float32(0.53), np.ones((3, 3, 3)))
assert_array_equal(np.sort(np.bincount(labels.ravel())), np.sort(np.bincount(expected.ravel())))
