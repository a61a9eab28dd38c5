# clpeak checks no results, and goes on after an error.
clpeak --kernel-latency | tee output
grep -E 'Kernel launch latency : [0-9.]+ us' output
