GANTRY_CACHE=always python "$CLIENTS/../../examples/cluster/collatz_dask.py" --workers 2 > output
grep -x 'steps: 131434424' output
# The workers divide the CPUs between them.
[ "$(awk '/compute units/ { sum += $NF } END { print sum }' output)" = "$(nproc)" ]
