"""silx's tomography, median filter and SIFT."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from silx.opencl import backprojection, medfilt, projection, sift

noise = np.random.default_rng(1).random((256, 256), np.float32)
assert_array_equal(medfilt.medfilt2d(noise, 5), ndimage.median_filter(noise, 5, mode="nearest"))

# A blob is projected, and then reconstructed from the projections.
rows, columns = np.indices(noise.shape)
blob = np.exp(-((rows - 100) ** 2 + (columns - 140) ** 2) / 500).astype(np.float32)
sinogram = projection.Projection(blob.shape, 180).projection(blob)
rebuilt = backprojection.Backprojection(sinogram.shape).filtered_backprojection(sinogram)
assert_allclose(rebuilt[64:192, 64:192], blob[64:192, 64:192], atol=0.02)

# Keypoints show how far an image was shifted.
texture = ndimage.gaussian_filter(noise, 3)
plan = sift.SiftPlan(template=texture)
pairs = sift.MatchPlan().match(plan(texture), plan(np.roll(texture, 7, axis=1)))
assert len(pairs) > 100
assert_allclose(np.median(pairs[:, 1].x - pairs[:, 0].x), 7, atol=0.01)
