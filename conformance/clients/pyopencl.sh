"$CLIENT_PYTHON" -W error::UserWarning "$(dirname "$0")/use_pyopencl.py"
