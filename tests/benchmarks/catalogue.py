"""The catalogue's commands, against a cold start."""

import tempfile
from pathlib import Path

from problems.catalogue.index import entries
from problems.catalogue.verify import verify
from tests.benchmarks.timing import cold_start, command, seconds


def rows():
    cold, count = cold_start(), len(entries())
    yield f"verify all {count} problems, command", command("verify", runs=1), "cold start", cold, 1 / 20
    yield "verify exercise-2, command", command("verify", "exercise-2"), "cold start", cold, None
    yield "verify exercise-2, Python", seconds(lambda: verify("exercise-2")), "cold start", cold, None
    yield "list, command", command("list"), "cold start", cold, None
    with tempfile.TemporaryDirectory() as folder:
        manual = command("manual", "--topic", "chapter-7", "-o", Path(folder, "chapter.pdf"), runs=1)
        sheet = command("manual", "--sheet", "-o", Path(folder, "sheet.pdf"), runs=1)
    yield "the chapter's solutions manual as PDF, command", manual, "cold start", cold, None
    yield f"a sheet of all {count} problems as PDF, command", sheet, "cold start", cold, None
