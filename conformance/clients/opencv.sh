# Debian's OpenCV belongs to Debian's Python.
OPENCV_OPENCL_DEVICE=:CPU: OPENCV_OPENCL_RAISE_ERROR=1 /usr/bin/python3 "$CLIENTS/use_opencv.py"
