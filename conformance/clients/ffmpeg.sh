# The OpenCL filters and the plain ones round differently, by exactly this much.
ffmpeg -init_hw_device opencl=d:0.0 -filter_hw_device d \
    -f lavfi -i testsrc2=s=160x120:d=0.2,format=yuv420p -filter_complex '
        split[a][b];
        [a]hwupload,avgblur_opencl=2,transpose_opencl=1,hwdownload,format=yuv420p[x];
        [b]avgblur=2,transpose=1[y];
        [x][y]psnr' -f null - 2>&1 | tee output
grep -q 'PSNR .* average:44\.05' output
