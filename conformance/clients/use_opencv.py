"""OpenCV's OpenCL filters, against its plain ones."""

import cv2
import numpy as np

assert cv2.ocl.useOpenCL()
image = np.random.default_rng(1).integers(0, 256, (240, 320, 3), np.uint8)
for function, arguments in [
    (cv2.cvtColor, [cv2.COLOR_BGR2GRAY]),
    (cv2.GaussianBlur, [(7, 7), 1.5]),
    (cv2.Sobel, [cv2.CV_16S, 1, 0]),
    (cv2.resize, [(200, 150)]),
    (cv2.medianBlur, [3]),
]:
    on_device = function(cv2.UMat(image), *arguments).get()
    np.testing.assert_allclose(on_device.astype(int), function(image, *arguments), atol=2)
