python -W error::UserWarning "$CLIENTS/use_pyopencl.py"
