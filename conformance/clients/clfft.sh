# The client exits with 0 even when its comparison fails.
for shape in '-x 1024' '-x 360 -y 64' '-x 512 --double'; do
    clFFT-client -c -o $shape | tee output
    grep -qF '*****PASS*****' output
done
