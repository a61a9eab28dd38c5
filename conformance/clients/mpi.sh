# Ranks talk through shared memory, and to the launcher through the loopback interface.
export OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
export OMPI_MCA_oob_tcp_if_include=lo OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export GANTRY_CACHE=always

collatz() {
    mpirun --use-hwthread-cpus "$@" collatz_mpi > output
    grep -x 'steps: 131434424' output
}

# Eight ranks race to fill one cache, and then all read it.
collatz -n 8 --oversubscribe --bind-to none
collatz -n 8 --oversubscribe --bind-to none

collatz -n 1 --bind-to none
grep -x "rank 0: compute units: $(nproc)" output
collatz -n 2 --bind-to hwthread
[ "$(grep -c 'compute units: 1$' output)" = 2 ]
