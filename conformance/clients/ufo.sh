GANTRY_DEVICE_TYPE=gpu python "$CLIENTS/use_ufo.py"
