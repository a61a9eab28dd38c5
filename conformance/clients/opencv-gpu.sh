GANTRY_DEVICE_TYPE=gpu /usr/bin/python3 "$CLIENTS/use_opencv.py"
