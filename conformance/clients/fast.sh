# The second run loads the binaries that the first one cached.
python "$CLIENTS/use_fast.py"
find FAST/kernel_binaries -name '*.bin' | grep .
python "$CLIENTS/use_fast.py"
