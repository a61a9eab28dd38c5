python "$CLIENTS/use_clesperanto.py"
