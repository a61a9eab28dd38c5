for routine in xaxpy xdot xgemv; do
    "clblast_test_$routine" -q > output || { cat output; exit 1; }
    grep -E ' [1-9][0-9]* test\(s\) passed' output
done
