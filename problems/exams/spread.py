"""Long runs: other cores, once the work has shown itself to be worth their start."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import TypeVar

ALONE_SECONDS = 0.7
MOST_WORKERS = 4  # each holds its own solver, and so its own memory
_RARELY = 50_000  # SymPy makes many small objects and few cycles; looking for those often takes a tenth of the time

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def cores() -> int:
    found = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(found or 1, MOST_WORKERS)


def spread(work: Callable[[Job], Outcome], jobs: Iterable[Job], workers: int) -> Generator[Outcome, None, None]:
    """`map`, in order and lazily. Results do not depend on the number of workers."""
    jobs = iter(jobs)
    start = time.perf_counter()
    for job in jobs:
        with _collecting_rarely():
            outcome = work(job)
        yield outcome
        if workers > 1 and time.perf_counter() - start > ALONE_SECONDS:
            break
    upcoming = list(islice(jobs, 3))
    if len(upcoming) < 3:
        yield from map(work, upcoming)
        return
    pool = ProcessPoolExecutor(workers, initializer=_start)
    try:
        running: deque[Future[Outcome]] = deque()
        for job in chain(upcoming, jobs):
            running.append(pool.submit(work, job))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        _stop(pool)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.freeze()
    gc.set_threshold(_RARELY)


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(_RARELY)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def _end_with_parent() -> None:
    """A command that is killed cannot tell its workers to stop."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _stop(pool: ProcessPoolExecutor) -> None:
    """A second Ctrl-C while the workers finish would leave them waiting for ever, so it is ignored meanwhile."""
    handler = (
        signal.signal(signal.SIGINT, signal.SIG_IGN) if threading.current_thread() is threading.main_thread() else None
    )
    try:
        pool.shutdown(cancel_futures=True)
    finally:
        if handler is not None:
            signal.signal(signal.SIGINT, handler)
