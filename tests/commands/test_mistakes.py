"""What newcomers type and write: it is understood, or the message gives the mend."""

import itertools
import json
import signal
from pathlib import Path

import pytest

import derive

TWO = "class = [{ normal = { mean = 0, sd = 1 } }, { normal = { mean = 2, sd = 1 } }]\n"
ONE = "[[class]]\nnormal = { mean = 0, sd = 1 }\n"
LETTER = 'symbols = { mu = "real" }\n' + TWO.replace("2", '"mu"')
TABLE = "x,kind\n0,a\n1,a\n3,a\n5,b\n6,b\n9,b\n"
# name: (command line, the text of p.toml, what the message holds)
MISTAKES = {
    "misspelt symbol": ("solve p.toml --set nu=2 --set Mu=2", LETTER, "nu: this name is not declared"),
    "symbol in capitals": ("simulate p.toml --set Mu=2", LETTER, "did you mean mu?"),
    "no symbols": ("solve p.toml --set m=2", TWO, "not declared"),
    "two values in one": ("solve p.toml --set mu=2,s=1", LETTER, "once for each symbol"),
    "suffix left out": ("solve p", TWO, "did you mean p.toml?"),
    "suffix of a table left out": ("fit d", TWO, "did you mean d.csv?"),
    "table for a problem": ("grade d.csv p.toml -o m.csv", TWO, "d.csv: this is a table"),
    "problem for a table": ("fit p.toml", TWO, "p.toml: this is a problem"),
    "answers for a problem": ("check p.toml pulse", "[answers]\nerror = 0.1", "name the problem first"),
    "answer for a file": ("check p.toml 0.16", TWO, "below a line [answers]"),
    "key below the classes": ("solve p.toml", ONE * 2 + "classify = [1]", "above the first [[class]]"),
    "parameters with no model": ("solve p.toml", "[[class]]\nmean = 0\n" * 2, "normal = {"),
    "single brackets": ("solve p.toml", "[class]\n[class]\n", "double brackets"),
    "second heading left out": ("solve p.toml", ONE + ONE.removeprefix("[[class]]"), "its own line [[class]]"),
    "colon": ("solve p.toml", "title: Bolts", "key = value"),
    "no leading zero": ("solve p.toml", TWO.replace("2", ".5"), "0.5"),
    "prior twice": ("solve p.toml", TWO + "priors = { W1 = 0.2, w1 = 0.3 }", "twice"),
    "condition twice": ("solve p.toml", TWO + 'rule = { W1 = "x < 0", w1 = "x > 5" }', "twice"),
    "input under a key in capitals": ("simulate p.toml -o d.csv", 'Data = { File = "d.csv" }', "input file"),
    "input of a part": ("simulate p.toml --part a -o d.csv", '[[Part]]\nDATA = "d.csv"', "input file"),
}


@pytest.mark.parametrize(("line", "text", "mend"), MISTAKES.values(), ids=MISTAKES)
def test_the_message_gives_the_mend(run, line, text, mend):
    Path("p.toml").write_text(text)
    Path("d.csv").write_text(TABLE)
    status, said = run(line)
    assert status == 2 and mend in said and said.count("\n") == 1, said
    assert Path("d.csv").read_text() == TABLE


def printed(run, line, text):
    Path("p.toml").write_text(text)
    assert run(f"{line} p.toml --json")[1] == ""
    return json.loads(run.printed)


def test_answers_under_keys_in_capitals_are_all_judged(run):
    text = f'ask = ["error"]\n{TWO}[Answers]\nerror = 0.1587\n[[Part]]\npriors = [0.8, 0.2]\nAnswers.error = 0.77'
    verdicts = printed(run, "check", text)["verdicts"]
    assert {key: each["verdict"] for key, each in verdicts.items()} == {"error": "correct", "a.error": "incorrect"}


def test_a_part_may_amend_a_class_and_restate_the_priors(run):
    text = TWO.replace("[{", "[{ prior = 0.3,") + '[[part]]\nask = ["thresholds"]\npriors = [0.5, 0.5]\n'
    text += 'class = [{ name = "w2", normal = { Mean = 3, Variance = 1 } }]'
    assert printed(run, "solve", text)["parts"]["a"]["results"]["thresholds"]["exact"] == ["3/2"]


def test_a_symbol_of_one_part_can_be_set(run):
    text = TWO + '[[part]]\nask = ["thresholds"]\nSymbols.m = "real"\nclass = [{ name = "w2", normal.mean = "m" }]'
    assert printed(run, "solve --set m=5", text)["parts"]["a"]["results"]["thresholds"]["exact"] == ["5/2"]


def test_latex_between_double_quotes_keeps_its_backslashes(run):
    text = r'statement = "Find $\theta$ and $\beta$.\nThen\ttake $\rho$."' + "\n"
    Path("p.toml").write_text(text + TWO.replace("2", r'"\frac{3}{2} \times 4"'))
    assert run("solve p.toml")[0] == 0
    assert "Find θ and β. Then take ρ." in run.printed and "t = 3" in run.printed.replace("₁", "")


def test_the_deadline_holds_where_ctrl_c_is_ignored(run, monkeypatch):
    """As in a worker process, or in a script's background job."""
    monkeypatch.setattr("problems.deadline.SECONDS", 0.05)
    monkeypatch.setattr(derive.Analysis, "error", property(lambda self: max(itertools.count(), key=lambda n: -n)))
    Path("p.toml").write_text(f'ask = ["error"]\n{TWO}')
    earlier = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        status, said = run("solve p.toml --json")
    finally:
        left = signal.signal(signal.SIGINT, earlier)
    assert status == 2 and "stopped after" in said and left is signal.SIG_IGN
