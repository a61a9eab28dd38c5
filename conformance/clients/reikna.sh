python "$CLIENTS/use_reikna.py"
