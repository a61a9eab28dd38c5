for program in /usr/bin/clblast_test_x*; do
    case $program in
    # These cannot pass in half precision, the last of five. xamax takes the upper 16 bits of the
    # index for a buffer overflow. The others pass halves to a kernel that reads floats.
    *xamax | *xaxpybatched | *xgemmbatched)
        "$program" -q > output || [ "$(grep -c ' 0 test(s) failed' output)" = 4 ] ;;
    *)
        "$program" -q > output ;;
    esac || { cat output; exit 1; }
    grep -E ' [1-9][0-9]* test\(s\) passed' output
done
