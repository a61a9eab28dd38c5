python "$CLIENTS/use_mcx.py"
