"""The last guard against a hang. The engine's own budgets count work; this one counts seconds."""

from __future__ import annotations

import _thread
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from derive.errors import Refusal

SECONDS = 60.0


@contextmanager
def deadline() -> Iterator[None]:
    """Only the main thread can be interrupted; elsewhere the work runs to its end."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    late = threading.Event()

    def interrupt() -> None:
        late.set()
        _thread.interrupt_main()

    def stop_if_late(*_: object) -> None:
        if late.is_set():
            raise KeyboardInterrupt

    # Workers and background jobs ignore Ctrl+C, and would ignore the timer with it.
    if ignored := signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, stop_if_late)
    timer = threading.Timer(SECONDS, interrupt)
    timer.daemon = True
    try:
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
    except KeyboardInterrupt:
        if not late.is_set():
            raise
        raise Refusal(f"stopped after {SECONDS:.0f} seconds; give symbols values, or ask for less at once") from None
    finally:
        if ignored:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
