"""Counts the Collatz steps of every number up to a million, with PyOpenCL on Dask's workers."""

import argparse
import os
from contextlib import suppress
from functools import cache

import numpy as np
import pyopencl as cl
from distributed import Client, LocalCluster

COUNT = 1_000_000
TASK = 50_000
SOURCE = """
kernel void collatz(global uint *steps, ulong first)
{
    uint count = 0;
    for (ulong n = first + get_global_id(0); n != 1; count++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    steps[get_global_id(0)] = count;
}
"""


@cache
def open_device() -> tuple[cl.CommandQueue, cl.Kernel]:
    """OpenCL's objects cannot be sent, so each worker makes its own."""
    context = cl.create_some_context(interactive=False)
    return cl.CommandQueue(context), cl.Program(context, SOURCE).build().collatz


def count_steps(first: int) -> int:
    queue, collatz = open_device()
    steps = np.empty(TASK, np.uint32)
    output = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, steps.nbytes)
    collatz(queue, steps.shape, None, output, np.uint64(first))
    cl.enqueue_copy(queue, steps, output)
    return int(steps.sum())


def compute_units() -> int:
    queue, _ = open_device()
    return queue.device.max_compute_units


def bind_to(cpus: list[int]) -> None:
    """Linux binds one thread at a time, and Gantry takes the CPUs that any of them may use."""
    for thread in os.listdir("/proc/self/task"):
        with suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread), cpus)


def start_locally(workers: int) -> Client:
    """Dask does not bind its workers, so each gets its share of the CPUs before it uses OpenCL."""
    cluster = LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    client = Client(cluster)
    shares = np.array_split(sorted(os.sched_getaffinity(0)), workers)
    for worker, share in zip(client.nthreads(), shares, strict=True):
        client.submit(bind_to, share.tolist(), workers=worker).result()
    return client


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="use a running cluster")
    parser.add_argument("--workers", type=int, default=2, help="the size of a local cluster")
    options = parser.parse_args()
    client = Client(options.scheduler) if options.scheduler else start_locally(options.workers)
    with client:
        for worker in client.nthreads():
            units = client.submit(compute_units, workers=worker, pure=False).result()
            print(f"{worker}: compute units: {units}")
        print("steps:", sum(client.gather(client.map(count_steps, range(1, COUNT + 1, TASK)))))


if __name__ == "__main__":
    main()
