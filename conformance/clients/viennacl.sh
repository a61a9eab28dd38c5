# The second run loads the binaries that the first one cached.
c++ -o viennacl "${0%.sh}.cpp" -lOpenCL
mkdir binaries
export VIENNACL_CACHE_PATH="$PWD/binaries/"
./viennacl
ls binaries/*
./viennacl
