"""Worker processes. The engine is bound by the CPU, and Arb's precision is shared by a process, so threads won't do."""

from __future__ import annotations

import asyncio
import multiprocessing
import os
from collections.abc import Awaitable, Callable
from concurrent.futures import TimeoutError as OutOfTime
from typing import Any

from pebble import ProcessExpired, ProcessPool

from problems.app.explorer import jobs

# A job that nobody waits for may finish in this many seconds, since a new worker starts with cold caches.
_GRACE = 0.25


def context() -> Any:
    """A fork server has the engine loaded, so a worker that was stopped is replaced in milliseconds."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    from multiprocessing import forkserver

    forking = multiprocessing.get_context("forkserver")
    forking.set_forkserver_preload([jobs.__name__])
    forkserver.ensure_running()  # it loads while the browser starts
    return forking


def _start(background: bool) -> None:
    if background and hasattr(os, "nice"):
        os.nice(3)


class Lane:
    """One worker, taking one job at a time. Slow work has lanes of its own, and so never holds up the picture."""

    def __init__(self, seconds: float, background: bool = True) -> None:
        self.seconds = seconds
        self._pool = ProcessPool(1, initializer=_start, initargs=(background,), context=context())
        self._turn = asyncio.Lock()

    async def run(self, gone: Awaitable[Any], job: Callable[..., Any], *arguments: Any) -> jobs.Reply:
        """`gone` ends when the page stops waiting. The job is then dropped, or stopped if it has begun."""
        leaving = asyncio.ensure_future(gone)
        try:
            async with self._turn:
                if not leaving.done():
                    work = asyncio.wrap_future(self._pool.schedule(jobs.run, (job, *arguments), timeout=self.seconds))
                    try:
                        await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
                        if work.done() or (await asyncio.wait([work], timeout=_GRACE))[0]:
                            return work.result()
                    finally:
                        work.cancel()
            return jobs.refusal("the request was withdrawn", status=409)
        except OutOfTime:
            return jobs.refusal(f"this took over {self.seconds:.0f} s and was stopped; try simpler numbers", status=503)
        except ProcessExpired:
            return jobs.refusal("the worker process ended early; try again", status=503)
        finally:
            leaving.cancel()

    def stop(self) -> None:
        self._pool.stop()

    def join(self) -> None:
        self._pool.join()
