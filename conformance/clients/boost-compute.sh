c++ -o boost-compute "${0%.sh}.cpp" -lOpenCL
./boost-compute
