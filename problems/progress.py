"""Progress bars, which appear only once the work has proved slow."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any


def progress(title: str, total: int | None, shown: bool | None, steps: Iterable[int] | None = None) -> Any:
    """With `shown` None, it is drawn only in a terminal, and wiped at the end."""
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its watcher is a thread, and forking beside a thread is unsafe
    hidden = None if shown is None else not shown
    return tqdm(steps, title, total, leave=bool(shown), delay=2, mininterval=0.5, unit="", disable=hidden)


def bar(title: str) -> Callable[[Iterable[int]], Any]:
    """Wraps the loops of the numeric half."""
    return lambda steps: progress(title, None, None, steps)
