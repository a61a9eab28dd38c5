# Debian's OpenCV belongs to Debian's Python.
OPENCV_OPENCL_DEVICE=:CPU: OPENCV_OPENCL_RAISE_ERROR=1 GANTRY_DUMP="$PWD/dump" \
    /usr/bin/python3 "$(dirname "$0")/use_opencv.py"
# OpenCV falls back to its own code in silence, so see that the driver compiled its kernels.
ls dump | tee kernels
grep -q RGB2Gray kernels
