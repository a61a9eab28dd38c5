# GEGL uses OpenCL only when asked to, and then only on a GPU.
python "$CLIENTS/use_gegl.py"
