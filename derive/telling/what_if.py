"""Steps that answer what-if questions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sympy import Expr

from derive.balls import ball
from derive.cases import near
from derive.cells import weighed
from derive.estimates import Approximate
from derive.notation import brief, equals, given, put, relation
from derive.rules import BY_LEVEL, Typed
from derive.signs import sign
from derive.steps import Block, Plain, Prose, box, prose, say, show
from derive.telling.formulas import result, short, sign_for
from derive.telling.lesson import Change, Lesson, titled
from derive.telling.line import threshold_names

_NUMERIC = "No closed form was found for the derivative, so it is taken numerically."


def _theta(lesson: Lesson) -> Prose:
    owner, _, key = lesson.parameter.rpartition(".")
    what = prose(Plain(lesson.parameter.replace("_", " ")))
    if lesson.parameter in ("reject_cost", "false_alarm"):
        what = prose("the cost of a reject" if key == "reject_cost" else "the allowed false-alarm rate")
    if owner in lesson.names:
        what = prose(
            f"the {'standard deviation' if key == 'sd' else key} of ", lesson.who(list(lesson.names).index(owner))
        )
    for r, action in enumerate(lesson.actions):
        for k, name in enumerate(lesson.names):
            if lesson.parameter in (f"loss.{action}.{name}", f"utility.{action}.{name}"):
                what = prose(
                    f"the {lesson.parameter.split('.')[0]} of deciding ",
                    lesson.decision(r),
                    " when ",
                    lesson.who(k),
                    " is true",
                )
    rest = (
        " The other priors share what is left, in their present proportions."
        if key == "prior" and len(lesson.names) > 2
        else ""
    )
    return prose(r"Let $\theta$ be ", what, f", now ${given(lesson.question.value)}$.{rest}")


def _moves(slope: Expr, up: str, down: str) -> str:
    return {1: up, -1: down, 0: "does not move, to first order"}[sign(slope)]


@titled("How the thresholds move")
def threshold_slopes(lesson: Lesson) -> Iterator[Block]:
    slopes, names, x = lesson.sensitivity.threshold_slopes, threshold_names(lesson), lesson.x
    yield say(_theta(lesson))
    if not slopes:
        yield say("There is no threshold to move.")
        return
    equations = list(dict.fromkeys(slope.equation for slope in slopes if slope.equation is not None))
    if equations:
        yield say(
            rf"Write the equation of a crossing as $h({x}, \theta) = 0$, with $\theta$ left as a letter. The threshold"
            r" satisfies it for every $\theta$, so differentiating it gives the threshold's rate of movement:"
        )
        yield show(
            *(rf"h({x}, \theta) {relation(each)} {brief(each)}" for each in equations),
            rf"\frac{{dt}}{{d\theta}} = -\frac{{\partial h / \partial \theta}}{{\partial h / \partial {x}}}",
        )
    for slope in slopes:
        name = names[slope.threshold]
        rate = rf"\frac{{d{name}}}{{d\theta}}"
        if slope.equation is not None:
            yield say(f"At ${name}$:")
            yield show(
                rf"\frac{{\partial h}}{{\partial \theta}} {sign_for([slope.by_theta])} {short(slope.by_theta)},\quad"
                rf" \frac{{\partial h}}{{\partial {x}}} {sign_for([slope.by_x])} {short(slope.by_x)}"
            )
            yield show(
                f"{rate} {sign_for([slope.by_theta, slope.by_x])}"
                rf" -\frac{{{put(slope.by_theta, short)}}}{{{put(slope.by_x, short)}}}"
            )
        else:
            yield say(
                _NUMERIC
                if slope.value.has(Approximate)
                else f"The threshold ${name}$ is an edge of a density, and moves only if that edge does."
            )
        yield box(result(rate, slope.value))
        yield say(
            rf"As $\theta$ rises, ${name}$"
            f" {_moves(slope.value, 'moves right; as it falls, left', 'moves left; as it falls, right')}."
        )


def _slope(lesson: Lesson, quantity: str, letter: str) -> Iterator[Block]:
    slope = lesson.slope_of(quantity)
    yield say(_theta(lesson))
    if slope.has(Approximate) and not lesson.sensitivity.is_stationary(quantity):
        yield say(_NUMERIC)
    elif lesson.sensitivity.is_stationary(quantity):
        over, weight = (r"r \ne k", "P_k") if quantity == "error" else ("r", "L_{rk} P_k")
        yield say(
            f"The Bayes regions make the {quantity} least, so a small shift of them changes nothing to first order."
            " Only the weights need differentiating:"
        )
        yield show(
            rf"\frac{{d{letter}}}{{d\theta}} = \sum_k \sum_{{{over}}} \frac{{d({weight})}}{{d\theta}}\, P(r \mid k)"
        )
    else:
        yield say(rf"The {quantity} depends on $\theta$ directly, and through each threshold. By the chain rule:")
        yield show(
            rf"\frac{{d{letter}}}{{d\theta}} = \frac{{\partial {letter}}}{{\partial \theta}}"
            rf" + \sum_i \frac{{\partial {letter}}}{{\partial t_i}} \frac{{dt_i}}{{d\theta}}"
        )
    yield box(result(rf"\frac{{d{letter}}}{{d\theta}}", slope))
    yield say(rf"As $\theta$ rises, the {quantity} {_moves(slope, 'rises', 'falls')}.")


@titled("How the error moves")
def error_slope(lesson: Lesson) -> Iterator[Block]:
    return _slope(lesson, "error", "P_e")


@titled("How the risk moves")
def risk_slope(lesson: Lesson) -> Iterator[Block]:
    return _slope(lesson, "risk", "R")


def _flipping(lesson: Lesson, point: Sequence[Expr], changes: list[Change]) -> Iterator[Block]:
    varied, question = lesson.sensitivity.varied, lesson.question
    for value, below, above in changes:
        if not isinstance(varied.rule, (Typed, *BY_LEVEL)):
            with near({question.theta: value}):
                gains = weighed(varied.gains, [scorer.density(point) for scorer in varied.scorers])
            sides = [-g if gains[below].could_extract_minus_sign() else g for g in (gains[below], gains[above])]
            if ball((sides[0] - sides[1]).xreplace({question.theta: value})).contains(0) if value.is_number else True:
                yield say("The decisions ", lesson.decision(below), " and ", lesson.decision(above), " tie there when")
                yield show(f"{brief(sides[0])} {relation(*sides)} {brief(sides[1])}")
        yield box(result(r"\theta", value))
        yield say(
            "Just below this value the decision there is ",
            lesson.decision(below),
            ", and just above it ",
            lesson.decision(above),
            ".",
        )
    if not changes:
        yield box(r"\text{no such value of } \theta")


@titled("When a decision flips")
def flips(lesson: Lesson) -> Iterator[Block]:
    yield say(
        _theta(lesson),
        " Hold the point ",
        lesson.place(lesson.question.point),
        r" fixed, and compare the decisions as functions of $\theta$.",
    )
    yield from _flipping(lesson, lesson.question.point, lesson.flips)


@titled("Placing a threshold")
def landings(lesson: Lesson) -> Iterator[Block]:
    place = lesson.question.threshold
    yield say(_theta(lesson), f" A threshold lies at ${given(place)}$ just when the decision at that point changes.")
    yield from _flipping(lesson, [place], lesson.landings)


@titled("When a region vanishes")
def vanishings(lesson: Lesson) -> Iterator[Block]:
    who = lesson.decision(lesson.question.vanishing or 0)
    yield say(
        _theta(lesson),
        " The region of ",
        who,
        " vanishes when even its most favourable point is only a tie: two of its ends meet, or one reaches the edge of"
        " the support.",
    )
    for value, below, _ in lesson.vanishings:
        yield box(rf"\theta {equals(value)}")
        yield say(
            "The decision ",
            who,
            f" has a region just {'below' if below else 'above'} this value, and none just"
            f" {'above' if below else 'below'} it.",
        )
    if not lesson.vanishings:
        yield box(r"\text{no such value was found}")
        yield say(
            r"The search tried values of $\theta$ over more than twenty orders of magnitude; it is a search, not a"
            " proof."
        )
