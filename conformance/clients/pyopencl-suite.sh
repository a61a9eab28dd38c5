# test_get_info reads an attribute that PyOpenCL no longer has, unless it knows the driver's name.
cp -r "$CLIENT_FILES/pyopencl-source/test" .
PYOPENCL_TEST=0:0 python -m pytest -q -rs test --deselect test/test_wrapper.py::test_get_info
