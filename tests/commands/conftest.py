import shlex

import pytest

from problems.app.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a scratch folder, and gives its status and what it said on stderr. See also `printed`."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        status = main(shlex.split(line))
        run.printed, said = capsys.readouterr()
        return status, said

    return run
