python "$CLIENTS/use_xsuite.py"
