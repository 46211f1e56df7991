"""Pipes, terminals and faults of our own end in one line and a status, never in a traceback."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from problems.app import cli
from problems.app.commands import show

DERIVE = Path(sys.executable).with_name("derive")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes and terminals")


def derive(*words, stdout=subprocess.PIPE, **settings):
    return subprocess.run([DERIVE, *words], stdout=stdout, stderr=subprocess.PIPE, env=os.environ | settings)


@posix
@pytest.mark.parametrize("line", ["show pulse", "--help", "simulate pulse -n 5000"])
def test_a_closed_pipe_is_quiet_and_no_success(line):
    reader, writer = os.pipe()
    os.close(reader)
    done = derive(*line.split(), stdout=writer, PYTHONUNBUFFERED="")
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_printing_to_a_full_disk():
    with open("/dev/full", "wb") as full:
        done = derive("show", "pulse", stdout=full)
    assert done.returncode == 2 and done.stderr.count(b"\n") == 1 and b"No space left" in done.stderr


def test_a_redirected_file_is_utf_8_whatever_the_locale():
    assert "Algoritmi şi metode".encode() in derive("show", "pulse", PYTHONIOENCODING="cp1252").stdout


@posix
def test_a_terminal_keeps_its_encoding_and_loses_no_sign():
    screen, terminal = os.openpty()
    assert derive("show", "pulse", stdout=terminal, PYTHONIOENCODING="latin-1").returncode == 0
    shown = os.read(screen, 4000).decode("latin-1")
    os.close(screen)
    os.close(terminal)
    assert "Algoritmi \\N{LATIN SMALL LETTER S WITH CEDILLA}i" in shown and " în " in shown


@pytest.mark.parametrize(
    ("fault", "status", "said"),
    [(MemoryError, 2, "out of memory"), (KeyboardInterrupt, 130, "interrupted"), (BaseException, 4, "a fault in")],
)
@pytest.mark.parametrize("stage", ["configure", "run"])
@pytest.mark.skipif(sys.flags.dev_mode, reason="the traceback is wanted there")
def test_a_fault_is_one_line_and_not_the_status_of_a_wrong_answer(run, monkeypatch, stage, fault, status, said):
    def fail(_):
        raise fault

    monkeypatch.setattr(show, stage, fail)
    found, message = run("show pulse")
    assert found == status and said in message and message.count("\n") == 1


def test_a_name_cannot_drive_the_terminal(run):
    status, said = run("solve '\x1b[2Jx\udcff.toml'")
    assert status == 2 and "no such file" in said and "\x1b" not in said


@pytest.mark.parametrize(("words", "shown"), [([], "sample-size"), (["--version"], "derive 0.")])
def test_help_and_version(capsys, words, shown):
    with pytest.raises(SystemExit) as stop:
        cli.main(words)
    assert stop.value.code == 0 and shown in capsys.readouterr().out
