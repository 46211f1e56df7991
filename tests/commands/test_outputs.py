"""Whatever goes wrong, a command's files are written whole or not at all, and never over an input."""

import os
import signal
import stat
from pathlib import Path

import pytest

from problems.files import write_files

resource = pytest.importorskip("resource", reason="needs POSIX limits and links")

PROBLEM = """
ask = ["error"]
vary = { m = [1, 2, 3] }
class = [{ normal = { mean = 0, sd = 1 } }, { normal = { mean = "m", sd = 1 } }]
"""
TABLE = "x,kind\n" + "".join(f"{x},{kind}\n" for kind, xs in (("a", "01243"), ("b", "56798")) for x in xs)
# Each command's line, the name of its output, and the input that the output might be mistaken for.
WRITERS = {
    "solve": ("solve p.toml", "out.tex", "p.toml"),
    "prove": ("prove chain.txt", "out.md", "chain.txt"),
    "manual": ("manual p.toml --sheet", "out.html", "p.toml"),
    "fit": ("fit data.csv --folds 2 --predict data.csv", "out.csv", "data.csv"),
    "cluster": ("cluster data.csv --radius 2", "out.csv", "data.csv"),
    "simulate": ("simulate fitted.toml", "out.csv", "data.csv"),
    "sample-size": ("sample-size fitted.toml --sizes 5 --repeats 2", "out.csv", "data.csv"),
    "grade": ("grade p.toml class.csv --feedback new/pages", "out.csv", "class.csv"),
    "exam": ("exam p.toml --variants 1", "out", "p.toml"),
}
every_writer = pytest.mark.parametrize(("line", "out", "given"), WRITERS.values(), ids=WRITERS)


@pytest.fixture(autouse=True)
def inputs(run):
    Path("p.toml").write_text(PROBLEM)
    Path("fitted.toml").write_text('data = { file = "data.csv", label = "kind" }')
    Path("data.csv").write_text(TABLE)
    Path("class.csv").write_text("id,error\n1,0.3085\n2,0.5\n")
    Path("chain.txt").write_text("scalar a\na + a = 2 a\n")


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@every_writer
def test_a_full_disk_changes_nothing(run, line, out, given):
    if Path(out).suffix:
        Path(out).write_text("the last run's")
    before, limits = everything(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        status, said = run(f"{line} -o {out}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 2 and "cannot be written" in said
    assert everything() == before


@every_writer
def test_an_interrupt_leaves_all_or_nothing(run, monkeypatch, line, out, given):
    before, write = everything(), Path.write_bytes

    def interrupted(path, data):
        write(path, data[:1])
        signal.raise_signal(signal.SIGINT)
        write(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", interrupted)
        status, said = run(f"{line} -o {out}")
    assert status == 130 and said.endswith("derive: interrupted\n")
    left = everything()
    if left != before:
        assert not any(path.suffix == ".part" or (data and len(data) == 1) for path, data in left.items())
        assert run(f"{line} -o {out}" + " --force" * (out == "out"))[0] == 0
        assert {path for path in everything() if path.parts[0] != "out.old"} == {*left}


@every_writer
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_not_written_over_under_another_name(run, link, line, out, given):
    link(given, out)
    before = everything()
    status, said = run(f"{line} -o {out}")
    assert status == 2 and ("input file" in said or "this is a file" in said)
    assert everything() == before


@every_writer
def test_a_place_that_takes_no_file(run, line, out, given):
    Path(f"folder/{out}/kept").mkdir(parents=True)
    os.mkfifo(f"pipe-{out}")
    places = [f"folder/{out}", f"pipe-{out}", f"p.toml/{out}", "n" * 300 + out]
    places += [f"missing/{out}"] * (out != "out")  # an exam makes its own folder
    before = everything()
    for place in places:
        status, said = run(f"{line} -o {place}")
        assert status == 2 and place.removesuffix(".csv") in said, said
    assert everything() == before


def test_a_link_stays_a_link_and_private_marks_stay_private(run):
    Path("real.csv").touch(0o600)
    os.symlink("real.csv", "link.csv")
    assert run("grade p.toml class.csv -o link.csv")[0] == 0
    assert Path("link.csv").is_symlink() and Path("real.csv").read_text("utf-8-sig").startswith("id,")
    assert stat.S_IMODE(Path("real.csv").stat().st_mode) == 0o600


def test_a_kill_waits_for_the_last_file(monkeypatch):
    seen, replace = [], os.replace
    monkeypatch.setattr(os, "replace", lambda *names: (replace(*names), signal.raise_signal(signal.SIGTERM)))
    earlier = signal.signal(signal.SIGTERM, lambda *_: seen.append(Path("b").exists()))
    try:
        write_files({Path("a"): b"a", Path("b"): b"b"})
    finally:
        signal.signal(signal.SIGTERM, earlier)
    assert seen == [True]
