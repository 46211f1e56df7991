"""Every benchmark in one run: python -m tests.benchmarks [AREA...]. It prints Markdown tables."""

import importlib
import subprocess
import sys
from pathlib import Path

AREAS = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py") if path.stem != "timing")


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def ratio(speedup):
    return f"{speedup:,.{0 if speedup >= 20 else 1}f}× faster" if speedup >= 1 else f"{1 / speedup:,.1f}× the time"


def report(area):
    print(f"\n### {area.capitalize()}\n\n| Case | Ours | Beside | Its time | Ratio | Goal |\n" + "| --- " * 6 + "|")
    for case, ours, peer, theirs, target in importlib.import_module(f"tests.benchmarks.{area}").rows():
        goal = "" if target is None else f"{ratio(target)}: {'met' if theirs / ours >= target else '**missed**'}"
        print(
            f"| {case} | {duration(ours)} | {peer} | {duration(theirs)} | {ratio(theirs / ours)} | {goal} |", flush=True
        )


if __name__ == "__main__":
    if len(sys.argv) == 2:
        report(sys.argv[1])
    else:  # a process each, so that no area warms another's caches
        runs = [subprocess.run([sys.executable, "-m", "tests.benchmarks", area]) for area in sys.argv[1:] or AREAS]
        sys.exit(any(run.returncode for run in runs))
