"""Normal class models estimated from samples, exactly and with the steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sympy import Add, Expr, Rational

from derive import notation
from derive.analysis import Analysis
from derive.errors import Invalid
from derive.families import Model, Normal
from derive.multivariate import MultiNormal, Rows, Vector, determinant, diagonal, difference, dot, neat
from derive.setting import Setting
from derive.signs import sign, to_float
from derive.steps import Block, Math, Plain, Step, remark, say, show, step, table

COVARIANCES = ("separate", "pooled", "diagonal")
DIVISORS = ("n-1", "n")
_WORKED_ROWS, _WORKED_FEATURES = 12, 3  # up to which every deviation is written out
_MATRIX_FEATURES, _MATRIX_CLASSES = 6, 8  # up to which covariance matrices are printed


@dataclass(frozen=True)
class Estimates:
    counts: tuple[int, ...]
    means: Rows
    scatters: tuple[Rows, ...]  # for each class, the sum of (x - m)(x - m)'
    covariance: str = "separate"
    divisor: str = "n-1"

    @classmethod
    def of(cls, samples: Sequence[Rows], covariance: str = "separate", divisor: str = "n-1") -> Estimates:
        """From each class's points."""
        means = tuple(tuple(neat(Add(*values) / len(points)) for values in zip(*points)) for points in samples)
        columns = [list(zip(*(difference(point, mean) for point in points))) for points, mean in zip(samples, means)]
        scatters = tuple(tuple(tuple(dot(one, other) for other in each) for one in each) for each in columns)
        return cls(tuple(map(len, samples)), means, scatters, covariance, divisor)

    @property
    def dimension(self) -> int:
        return len(self.means[0])

    @property
    def frequencies(self) -> Vector:
        return tuple(Rational(count, sum(self.counts)) for count in self.counts)

    @property
    def divisors(self) -> tuple[int, ...]:
        own = tuple(count - (self.divisor == "n-1") for count in self.counts)
        return (sum(own),) * len(own) if self.covariance == "pooled" else own

    @cached_property
    def pooled_scatter(self) -> Rows:
        return tuple(tuple(Add(*entries) for entries in zip(*rows)) for rows in zip(*self.scatters))

    @cached_property
    def covariances(self) -> tuple[Rows, ...]:
        if self.covariance == "pooled":
            return (_divided(self.pooled_scatter, self.divisors[0]),) * len(self.counts)
        full = tuple(map(_divided, self.scatters, self.divisors))
        return tuple(diagonal(_diagonal_of(each)) for each in full) if self.covariance == "diagonal" else full

    @cached_property
    def models(self) -> tuple[Model, ...]:
        if self.dimension == 1:
            return tuple(Normal(mean[0], spread[0][0]) for mean, spread in zip(self.means, self.covariances))
        return tuple(map(MultiNormal, self.means, self.covariances))

    def without(self, k: int, point: Vector) -> Estimates:
        """The estimates when one point of class k is left out."""
        count, u = self.counts[k], difference(point, self.means[k])
        if count == 1:
            raise Invalid("its class has no other point")
        mean = tuple(neat(m - offset / (count - 1)) for m, offset in zip(self.means[k], u))
        scatter = tuple(
            tuple(neat(entry - Rational(count, count - 1) * one * other) for entry, other in zip(row, u))
            for row, one in zip(self.scatters[k], u)
        )
        return replace(
            self,
            counts=(*self.counts[:k], count - 1, *self.counts[k + 1 :]),
            means=(*self.means[:k], mean, *self.means[k + 1 :]),
            scatters=(*self.scatters[:k], scatter, *self.scatters[k + 1 :]),
        )

    def validate(self, names: Sequence[str], features: Sequence[str]) -> None:
        """Refuse a singular covariance, naming the class and the feature."""
        pooled = self.covariance == "pooled"
        needed = 2 if self.covariance == "diagonal" else self.dimension + 1
        mend = 'add points, or share one covariance with estimate = { covariance = "pooled" }'
        if pooled and sum(self.counts) < self.dimension + len(self.counts):
            needs = f"it needs {self.dimension + len(self.counts)} points and there are {sum(self.counts)}"
            raise Invalid(f"the pooled covariance is singular: {needs}; add points")
        for name, count in zip(names, self.counts):
            if count < needed and not pooled:
                raise Invalid(
                    f"the covariance of class {name} is singular: it needs {needed} points, not {count}; {mend}"
                )
        for feature, entry in zip(features, _diagonal_of(self.pooled_scatter)):
            if not sign(entry):
                raise Invalid(f"{feature} is constant within every class, so its variance is zero; leave it out")
        if pooled and (cause := _dependence(self.pooled_scatter, features)):
            raise Invalid(f"the pooled covariance is singular: within the classes {cause}; leave it out")
        for name, covariance in zip(names, () if pooled else self.covariances):
            if cause := _dependence(covariance, features):
                raise Invalid(f"the covariance of class {name} is singular: {cause}; {mend}")

    def steps(self, names: Sequence[str], features: Sequence[str], samples: Sequence[Rows] = ()) -> tuple[Step, ...]:
        """With few enough `samples`, all of the arithmetic is shown."""
        if self.dimension > _WORKED_FEATURES or max(self.counts) > _WORKED_ROWS:
            samples = ()
        spread = "variance" if self.dimension == 1 else "covariance"
        return (
            step("Estimate the means", *self._mean_blocks(names, features, samples)),
            step(
                f"Estimate the {spread}{'s' * (self.covariance != 'pooled')}",
                *self._spread_blocks(names, features, samples),
            ),
        )

    def _mean_blocks(self, names: Sequence[str], features: Sequence[str], samples: Sequence[Rows]) -> list[Block]:
        blocks: list[Block] = [
            say("Each class is taken to be normal. Its mean is estimated by the average of its $n_k$ points:"),
            show(r"m_k = \frac{1}{n_k} \sum_{x \in \text{class } k} x"),
        ]
        if not samples:
            rows = [list(map(_cell, mean)) for mean in self.means]
            return [*blocks, *_by_class(names, features, rows, self.counts)]
        for k, (points, mean) in enumerate(zip(samples, self.means), 1):
            terms = " + ".join(notation.column(x, notation.given) if x[1:] else notation.put(x[0]) for x in points)
            blocks.append(say("Class ", Plain(names[k - 1]), f" has $n_{{{k}}} = {len(points)}$:"))
            blocks.append(
                show(rf"m_{{{k}}} = \frac{{1}}{{{len(points)}}} \left[{terms}\right]", _is([[m] for m in mean]))
            )
        return blocks

    def _spread_blocks(self, names: Sequence[str], features: Sequence[str], samples: Sequence[Rows]) -> list[Block]:
        single, pooled, lost = self.dimension == 1, self.covariance == "pooled", self.divisor == "n-1"
        letter = r"\sigma^2" if single else "C"
        square = "(x - m_k)^2" if single else r"(x - m_k)(x - m_k)^{\mathsf{T}}"
        if pooled:
            formula = rf"{letter} = \frac{{1}}{{{'n - K' if lost else 'n'}}} \sum_k S_k"
            rule = "The classes share one estimate, made from all $n$ points of the $K$ classes whatever the priors."
        else:
            kept = r"\operatorname{diag} S_k" if self.covariance == "diagonal" and not single else "S_k"
            formula = rf"{letter}_k = \frac{{{kept}}}{{{'n_k - 1' if lost else 'n_k'}}}"
            rule = "Each class has its own estimate."
            rule += " The features are taken to be independent, so only the diagonal is kept." * (kept != "S_k")
        why = "This divisor makes the estimate unbiased." if lost else "This is the maximum-likelihood estimate."
        blocks: list[Block] = [
            say(f"The scatter $S_k$ adds up the squared deviations from the class mean. {rule} {why}"),
            show(rf"S_k = \sum_{{x \in \text{{class }} k}} {square}", formula),
        ]
        if self.dimension > _MATRIX_FEATURES or len(names) > _MATRIX_CLASSES:
            rows = [
                [Math(notation.decimal(to_float(v) ** 0.5)) for v in _diagonal_of(each)] for each in self.covariances
            ]
            blocks.append(say("The matrices are too large to print. The standard deviations on their diagonals are:"))
            blocks += _by_class(["pooled"] if pooled else names, features, rows[:1] if pooled else rows)
        else:
            for k, name in enumerate(names):
                if samples:
                    blocks += self._scatter_blocks(k, name, samples[k])
                if not pooled:
                    blocks += [] if samples else [say("Class ", Plain(name), ":")]
                    diag = r"\operatorname{diag} " * (self.covariance == "diagonal" and not single)
                    quotient = rf"\frac{{{diag}S_{{{k + 1}}}}}{{{self.divisors[k]}}}"
                    blocks.append(show(f"{letter}_{{{k + 1}}} = {quotient} {_is(self.covariances[k])}"))
            if pooled:
                total = " + ".join(f"S_{{{k + 1}}}" for k in range(len(names)))
                blocks += [say("Pooled:")] * bool(samples)
                blocks.append(show(rf"{letter} = \frac{{{total}}}{{{self.divisors[0]}}} {_is(self.covariances[0])}"))
        return blocks + self._too_few(names)

    def _scatter_blocks(self, k: int, name: str, points: Rows) -> list[Block]:
        deviations = [difference(point, self.means[k]) for point in points]
        if self.dimension == 1:
            terms = " + ".join(notation.squared(u) for (u,) in deviations)
            return [say("Class ", Plain(name), ":"), show(f"S_{{{k + 1}}} = {terms} {_is(self.scatters[k])}")]
        pairs = [(i, j) for i in range(self.dimension) for j in range(i, self.dimension)]
        pairs = [(i, j) for i, j in pairs if i == j or self.covariance != "diagonal"]
        header = ["$x$", f"$u = x - m_{{{k + 1}}}$"]
        header += [f"$u_{i + 1}^2$" if i == j else f"$u_{i + 1} u_{j + 1}$" for i, j in pairs]
        rows: list[list[Math | str]] = [
            [
                Math(notation.point(point)),
                Math(notation.point(u, notation.brief)),
                *(_cell(neat(u[i] * u[j])) for i, j in pairs),
            ]
            for point, u in zip(points, deviations)
        ]
        rows.append(["**sum**", "", *(_cell(self.scatters[k][i][j]) for i, j in pairs)])
        blocks: list[Block] = [
            say("The deviations in class ", Plain(name), ", and their products:"),
            table(header, rows),
        ]
        return blocks + [show(f"S_{{{k + 1}}} {_is(self.scatters[k])}")] * (self.covariance != "diagonal")

    def _too_few(self, names: Sequence[str]) -> list[Block]:
        wanted = self.dimension * (self.dimension + 1) // 2
        return [
            remark(
                "Class ",
                Plain(name),
                f" has {count} points, fewer than the $d(d+1)/2 = {wanted}$ entries of its covariance, so the estimate"
                " is unsteady. A pooled covariance needs fewer.",
            )
            for name, count in zip(names, self.counts)
            if count < wanted and self.covariance == "separate"
        ]


def held_out_decisions(
    estimates: Estimates,
    rule: Setting,
    points: Rows,
    classes: Sequence[int],
    folds: Sequence[int] | None,
    names: Sequence[str],
    features: Sequence[str],
) -> list[tuple[int, ...]]:
    """The best decisions at each point, by the rule estimated without that point's fold; with no folds, from all."""
    best: dict[int, tuple[int, ...]] = {}
    for fold in sorted(set(folds or [0])):
        held, rest = [at for at in range(len(points)) if not folds or folds[at] == fold], estimates
        try:
            for at in held if folds else ():
                rest = rest.without(classes[at], points[at])
            rest.validate(names, features)
        except Invalid as error:
            raise Invalid(
                f"without {f'point {held[0] + 1}' if len(held) == 1 else f'fold {fold + 1}'}, {error}"
            ) from None
        analysis = Analysis(replace(rule, models=rest.models))
        best |= {at: analysis.decide(points[at]) for at in held}
    return [best[at] for at in range(len(points))]


def _divided(rows: Rows, divisor: int) -> Rows:
    return tuple(tuple(neat(entry / divisor) for entry in row) for row in rows)


def _diagonal_of(rows: Rows) -> Vector:
    return tuple(row[at] for at, row in enumerate(rows))


def _dependence(rows: Rows, features: Sequence[str]) -> str:
    """Name the first feature that the ones before it determine, if there is one."""
    for at, feature in enumerate(features):
        if not sign(rows[at][at]):
            return f"{feature} is constant"
        if at and not sign(determinant([row[: at + 1] for row in rows[: at + 1]])):
            return f"{feature} is a linear function of {', '.join(features[:at])}"
    return ""


def _cell(value: Expr) -> Math:
    return Math(notation.brief(value))


def _is(rows: Sequence[Sequence[Expr]]) -> str:
    if len(rows) == 1:
        return notation.equals(rows[0][0])
    return f"{notation.relation(*(entry for row in rows for entry in row))} {notation.matrix(rows)}"


def _by_class(
    names: Sequence[str], features: Sequence[str], rows: Sequence[Sequence[Math]], counts: Sequence[int] = ()
) -> list[Block]:
    """Tables with a row a feature and a column a class, a few classes at a time."""
    blocks: list[Block] = []
    for start in range(0, len(names), 5):
        part = slice(start, start + 5)
        header = map(Plain, names[part])
        body = [[Plain(feature), *(row[at] for row in rows[part])] for at, feature in enumerate(features)]
        sizes = [["points, $n_k$", *(f"${count}$" for count in counts[part])]] if counts else []
        blocks.append(table(["", *header], [*sizes, *body]))
    return blocks
