"""Clocks shared by the benchmarks. Each gives the median of a few runs, in seconds."""

import functools
import statistics
import subprocess
import sys
import time
from pathlib import Path


def seconds(work, runs=5, budget=3.0):
    times = []
    while len(times) < runs and sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command(*words, runs=3, statuses=(0,)):
    def run():
        done = subprocess.run([Path(sys.executable).with_name("derive"), *map(str, words)], capture_output=True)
        if done.returncode not in statuses:
            raise RuntimeError(done.stderr.decode())

    return seconds(run, runs, budget=10.0)


@functools.cache
def cold_start():
    return command("solve", "pulse", "--json", runs=5)
