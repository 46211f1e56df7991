"""Every row of answers.txt gets its verdict and its mistake."""

import functools
import tomllib
from decimal import Decimal
from pathlib import Path

import pytest

import problems

HERE = Path(__file__).parent
PROBLEMS = tomllib.loads((HERE / "problems.toml").read_text(encoding="utf-8"), parse_float=Decimal)


def rows():
    for line in (HERE / "answers.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            problem, quantity = line.strip("[]").split()
        elif line and not line.startswith("#"):
            verdict, mistake, text = line.split(maxsplit=2)
            typed = text.startswith("toml ")
            answer = tomllib.loads(f"answer = {text[5:]}", parse_float=Decimal)["answer"] if typed else text
            yield pytest.param(problem, quantity, answer, verdict, mistake, id=f"{problem}-{quantity}-{text}")


@functools.cache
def solved(name):
    return problems.solve(PROBLEMS[name])


def test_the_table_is_long():
    assert len(list(rows())) >= 300


@pytest.mark.parametrize(("problem", "quantity", "answer", "verdict", "mistake"), list(rows()))
def test_row(problem, quantity, answer, verdict, mistake):
    got = solved(problem).check({quantity: answer})[quantity]
    assert (got.verdict, "?" if mistake == "?" else got.mistake or "-") == (verdict, mistake), got
    assert got.explanation
    assert bool(got.read_as) == (verdict != "unreadable")
