"""Judging answers: is it right, and if not, which slip gives it?"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from flint import ctx

from derive.balls import to_float, uncertainty
from derive.cases import Case, substituted
from derive.errors import Refusal
from problems.errors import InputError
from problems.marking import follow, mistakes
from problems.marking.approximations import approximated, read_approximations
from problems.marking.cases import answer_in_case
from problems.marking.decimals import Standards
from problems.marking.discriminants import read_discriminants, read_function
from problems.marking.evaluate import BITS
from problems.marking.key import answer_text
from problems.marking.names import read_decisions, read_word
from problems.marking.numbers import Numbers, read_numbers, read_thresholds
from problems.marking.reading import Answer, as_answer, flat_text
from problems.marking.regions import read_regions
from problems.marking.scope import Reading, Scope
from problems.marking.surfaces import Surface, read_surface, read_surfaces
from problems.marking.verdict import Grade, Match, Verdict
from problems.problem import Problem
from problems.quantities.checking import leaves
from problems.read.fields import at, number
from problems.read.source import nearest
from problems.solution import Result, Solution

_READERS: dict[str, Callable[[Answer, Scope, str, Any], list[Reading]]] = {
    "numbers": read_numbers,
    "thresholds": read_thresholds,
    "discriminants": read_discriminants,
    "regions": read_regions,
    "surface": read_surface,
    "surfaces": read_surfaces,
    "names": read_decisions,
    "word": read_word,
}
_SAMPLES = 8  # of the symbols' values, in each case
_REMEMBERED = 2000  # answers to a quantity; a class gives the same ones again and again
_LONGEST_ECHO = 600
_PAIR_DIGITS = 3  # among the many pairs of slips, some fit any shorter answer by chance
_SOURCES = ("regions", "thresholds", "boundary")  # the answers that state a rule


def read_standards(problem: Problem) -> Standards:
    with at(problem.origin):
        with at("digits"):
            digits = number(problem.table.get("digits", 2), {})
            if not (digits.is_Integer and 1 <= digits <= 15):
                raise InputError("expected a whole number from 1 to 15")
        with at("tolerance"):
            tolerance = number(problem.table.get("tolerance", 0), {})
            if not 0 <= tolerance < 0.5:
                raise InputError("expected a relative error below 0.5, such as 0.02 for 2 %")
    return Standards(int(digits), float(tolerance))


class Trial:
    """The right answer at one choice of values for the symbols, or the only one where there are none."""

    def __init__(self, result: Result, standards: Standards, sample: Mapping[Any, Any], tree: Any, case: int) -> None:
        self.result, self.tree, self.case = result, tree, case
        self.scope = Scope(result.solution.problem, standards, sample)

    @cached_property
    def trail(self) -> mistakes.Trail:
        solution, sample = self.result.solution, self.scope.sample
        if sample:
            solution = Solution(replace(substituted(solution.problem, sample), symbols={}))
        return mistakes.trail(solution, self.result.name)

    def read(self, answer: Answer) -> list[Reading]:
        answer = self.scope.by_name(answer)
        own = answer_in_case(answer, self.scope) if self.scope.sample else answer
        read = read_function if self.result.name == "likelihood_ratio" else _READERS[self.result.shape]
        return read(own, self.scope, self.result.name, self.tree)


class Question:
    """One quantity of one solved problem."""

    def __init__(self, result: Result) -> None:
        self.result, self.name, self.solution = result, result.name, result.solution
        problem = self.solution.problem
        standards = read_standards(problem)
        with at(problem.origin):
            self.table = read_approximations(problem.table.get("approximations", {}))
        general = [each for each in result.branches if not each[0].case.equalities] or result.branches
        self.trials = [
            Trial(result, standards, sample, tree, case)
            for case, (branch, tree) in enumerate(general)
            for sample in branch.case.samples[: max(3, _SAMPLES // len(general))] or [{}]
        ]
        self._alternatives: dict[int, list[Any]] = {}
        self._judged: dict[str, tuple[Verdict, Reading | None]] = {}

    def judge(self, raw: Any) -> tuple[Verdict, Reading | None]:
        """The verdict, and the reading that it rests on."""
        try:
            answer = as_answer(raw)
        except InputError as error:
            return _unreadable(error), None
        key = repr(answer)
        if key not in self._judged:
            if len(self._judged) >= _REMEMBERED:
                del self._judged[next(iter(self._judged))]
            try:
                self._judged[key] = self._judge(answer)
            except (InputError, Refusal) as error:
                self._judged[key] = _unreadable(error), None
        return self._judged[key]

    def _match(self, reading: Reading, trial: Trial) -> Match:
        match = reading.against(trial.tree)
        if match.grade < Grade.RIGHT and self.table:
            if trial.case not in self._alternatives:
                self._alternatives[trial.case] = list(approximated(trial.tree, self.table))
            if any(_fits(reading, tree) for tree in self._alternatives[trial.case]):
                return Match(Grade.RIGHT, "It uses the approximations that were given.")
        return match

    def _judge(self, answer: Answer) -> tuple[Verdict, Reading | None]:
        if isinstance(answer, str) and not answer.strip():
            raise InputError("no answer is given")
        judged = [
            max(((self._match(r, t), r) for r in t.read(answer)), key=lambda each: each[0].grade) for t in self.trials
        ]
        match, reading = min(judged, key=lambda each: each[0].grade)
        echo = reading.echo if len({each.echo for _, each in judged}) == 1 else " ".join(flat_text(answer).split())
        echo = echo if len(echo) <= _LONGEST_ECHO else echo[: _LONGEST_ECHO - 3] + "..."
        if match.grade == Grade.RIGHT:
            return Verdict("correct", None, echo, f"Correct. {match.note}".strip()), reading
        cases = {trial.case for trial in self.trials}
        if cases - {trial.case for trial, (own, _) in zip(self.trials, judged) if own.grade < Grade.RIGHT}:
            note = "It holds for some values of the symbols, but there is another case."
            return Verdict("partial", None, echo, self._told(note)), reading
        if match.grade == Grade.INCOMPLETE:
            mistake = "missing-threshold" if self.name == "thresholds" else None
            return Verdict(
                "partial", mistake, echo, self._told("What is given is right, but something is missing.", match.note)
            ), reading
        readings = [each for _, each in judged]
        # A last digit that is off by one says little about a slip that happens to come that close.
        names = [] if match.grade == Grade.LAST_DIGIT else self._slips(readings, 1)
        if not names and match.grade:
            digits = self.trials[0].scope.standards.digits
            coarse = f"It is rounded too far: give at least {digits} significant digits, or the exact value."
            near = "It is close, but its last digits are off: keep more digits until the last step."
            return Verdict(
                "partial", "rounding", echo, self._told(coarse if match.grade == Grade.COARSE else near)
            ), reading
        if not names and reading.digits >= _PAIR_DIGITS and not self._is_estimated:
            names = self._slips(readings, 2)
        said = [mistakes.explanation(names[0])] if names else ["It is not right, and none of the usual slips gives it."]
        said += [mistakes.explanation(other).replace("You get this", "You also get it") for other in names[1:3]]

        def explanation() -> str:
            shows = isinstance(reading, Surface) and not self.solution.problem.symbols
            with ctx.workprec(BITS), Case().assumed():
                effects = follow.consequences(reading, self.solution) if shows else ""  # type: ignore[arg-type]
            return self._told(*said, "" if names else match.note, effects)

        verdict = "partial" if names[:1] == ["missing-threshold"] and self.name == "regions" else "incorrect"
        return Verdict(verdict, names[0] if names else None, echo, explanation), reading

    def _slips(self, readings: list[Reading], count: int) -> list[str]:
        """The names of the slips, or pairs of slips, that give this answer."""
        names: list[str] | None = None
        for trial, reading in list(zip(self.trials, readings))[:3]:
            trees = trial.trail.answers(count)
            names = list(
                dict.fromkeys(name for name, tree in trees if (names is None or name in names) and _fits(reading, tree))
            )
            if not names:
                break
        return names or []

    @cached_property
    def _is_estimated(self) -> bool:
        """Pairs of slips would each need a long simulation, too coarse to tell them apart."""
        numbers = [each for each in leaves(self.trials[0].tree) if getattr(each, "is_number", False)]
        return any(uncertainty(each) > 1e-6 * abs(to_float(each)) for each in numbers)

    @cached_property
    def _pointer(self) -> str:
        right = (
            ""
            if self.solution.problem.symbols
            else answer_text(self.trials[0].tree, self.result.shape, self.solution.problem)
        )
        shown = f", which gives {right}" if 0 < len(right) < 200 else ""
        return f'See the step "{self.result.step}"{shown}.'

    def _told(self, *sentences: str) -> str:
        return " ".join(filter(None, (*sentences, self._pointer)))


def _fits(reading: Reading, tree: Any) -> bool:
    try:
        return reading.against(tree, strict=True).grade == Grade.RIGHT
    except Refusal:  # a slip can lead to a number that is not real
        return False


def _unreadable(error: Exception) -> Verdict:
    return Verdict("unreadable", None, "", f"It cannot be read: {error}.")


def _followed(name: str, judged: dict[str, tuple[Verdict, Reading | None]], solution: Solution) -> Verdict | None:
    """Partial credit for what was rightly worked from the student's own earlier answer."""
    verdict, reading = judged[name]
    if reading is None or solution.problem.symbols:
        return None
    for source, trees in _own_results(name, judged, solution):
        if any(tree is not None and _fits(reading, tree) for tree in trees):
            earlier = judged[source][0]
            mistake = "rounding" if earlier.verdict == "correct" else earlier.mistake
            which = "as you rounded them" if earlier.verdict == "correct" else "where the fault lies"
            return Verdict(
                "partial",
                mistake,
                verdict.read_as,
                f"It follows rightly from your own {source}, {which}.".replace(
                    "them", "it" if source[-1] != "s" else "them"
                ),
            )
    return None


def _own_results(
    name: str, judged: dict[str, tuple[Verdict, Reading | None]], solution: Solution
) -> Iterator[tuple[str, Iterator[Any]]]:
    problem = solution.problem
    if name in mistakes.SCORED | {"decisions", "regions"}:
        for source in _SOURCES:
            verdict, reading = judged.get(source, (None, None))
            if (
                source != name
                and verdict
                and reading
                and (verdict.verdict != "correct" or reading.digits < 4 * len(problem.x) + 3)
            ):
                yield source, (follow.scored(problem, rule, name) for rule in follow.own_rules(reading, solution))
    verdict, reading = judged.get("error", (None, None))
    if (
        name == "accuracy"
        and not problem.reject
        and isinstance(reading, Numbers)
        and verdict
        and verdict.verdict != "correct"
    ):
        error = reading.values[0].value
        yield "error", iter([1 - follow.exact(error)] if 0 < error < 1 else [])


def _question(solution: Solution, name: str) -> Question:
    questions = solution.__dict__.setdefault("_questions", {})
    if name not in questions:
        questions[name] = Question(solution[name])
    return questions[name]


def _by_part(solution: Solution, answers: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """Each answer with its part's letter, or none, and its quantity."""
    for key, answer in answers.items():
        letter, dot, name = str(key).strip().lower().rpartition(".")
        if name in solution.parts and not dot and isinstance(answer, Mapping):
            yield from _by_part(solution, {f"{name}.{inner}": each for inner, each in answer.items()})
            continue
        if dot and letter not in solution.parts:
            mend = nearest(letter[:20], solution.parts) if solution.parts else "the problem has no parts"
            raise InputError(f"{str(key)[:60]}: there is no part {letter[:20]}; {mend}")
        name = name.replace(" ", "_").replace("-", "_")
        asking = [each for each, part in solution.parts.items() if name in part.asked] if not dot else []
        if asking and name not in solution.asked:
            raise InputError(f"{name}: say which part it answers: {', '.join(f'{each}.{name}' for each in asking)}")
        yield letter, name, answer


def check(solution: Solution, answers: Mapping[str, Any]) -> dict[str, Verdict]:
    """A verdict for each answer, under `error`, or `b.error` within a part. What is learnt is kept with the solution."""
    parts: dict[str, dict[str, tuple[Verdict, Reading | None]]] = {}
    keys = []
    for letter, name, answer in _by_part(solution, answers):
        question = _question(solution.parts[letter] if letter else solution, name)
        if name in parts.setdefault(letter, {}):
            raise InputError(f"{name}: it is answered twice; keep one")
        with ctx.workprec(BITS), Case().assumed():
            parts[letter][name] = question.judge(answer)
        keys.append((letter, name))
    verdicts = {}
    for letter, name in keys:
        verdict = parts[letter][name][0]
        if verdict.verdict == "incorrect" and len(keys) > 1:
            part = solution.parts[letter] if letter else solution
            # An earlier part's rule counts too, where that part is about the same classes.
            alike = [
                own
                for other, own in parts.items()
                if other < letter and _setting(solution, other) == _setting(solution, letter)
            ]
            earlier = {key: each for own in alike for key, each in own.items() if key != name}
            with ctx.workprec(BITS), Case().assumed():
                verdict = _followed(name, earlier | parts[letter], part) or verdict
        verdicts[f"{letter}.{name}" if letter else name] = verdict
    return verdicts


def _setting(solution: Solution, letter: str) -> Any:
    return (solution.parts[letter] if letter else solution).problem.setting


def answerable(solution: Solution) -> list[str]:
    """The keys of the quantities that the problem asks for."""
    return [*solution.asked, *(f"{letter}.{name}" for letter, part in solution.parts.items() for name in part.asked)]
