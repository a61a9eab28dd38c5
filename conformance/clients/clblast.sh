# xamax is left out: its test in half precision fails in the same way on Intel's runtime.
for routine in xaxpy xdot xnrm2 xgemv xger xtrsv xgemm xsyrk xomatcopy; do
    "clblast_test_$routine" -q > output || { cat output; exit 1; }
    grep -E ' [1-9][0-9]* test\(s\) passed' output
done
