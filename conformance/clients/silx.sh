python "$CLIENTS/use_silx.py"
