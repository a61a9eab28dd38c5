python "$CLIENTS/use_openmm.py"
