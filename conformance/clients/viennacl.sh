# The second run loads the binaries that the first one cached.
mkdir binaries
export VIENNACL_CACHE_PATH="$PWD/binaries/"
use_viennacl
ls binaries/*
use_viennacl
