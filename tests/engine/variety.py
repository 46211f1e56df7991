"""Random exercises of the kinds that the stress test leaves out: symbols, what-if questions, observations,
typed densities and rules, and the detection quantities. The product's own checks are the judge."""

import random

from tests.engine.exercises import normal, plane, problem, typed


def exercise(seed):
    draw = random.Random(seed)

    def size():
        return draw.choice([0.5, 1, 1, 1.5, 2, 2, 3, 4, "1/3", 2.7, "sqrt(2)"])

    def place():
        return draw.choice([-2, -1, 0, 0, 1, 1, 2, 3, 0.4, "5/2"])

    def chance():
        return draw.choice([0.1, 0.2, 0.25, 0.3, 0.5, 0.6, 0.75, 0.9, "1/3"])

    def model(family, size=size, place=place):
        low = draw.randint(-2, 2)
        high = low + draw.randint(1, 4)
        shapes = [
            f"k (x - {low})",
            f"k ({high} - x)^2",
            f"k (x - {low}) ({high} - x)",
            "k exp(-x)",
            "k (1 + |x|)",
            "k/(1 + x^2)",
        ]
        return {
            "normal": lambda: normal(place(), size()),
            "uniform": lambda: {"uniform": {"low": low, "high": f"{low} + {size()}"}},
            "exponential": lambda: {"exponential": {"rate": size()}},
            "rayleigh": lambda: {"rayleigh": {"sigma": size()}},
            "gamma": lambda: {"gamma": {"shape": draw.choice([2, 3, 0.5, 2.7]), "rate": size()}},
            "lognormal": lambda: {"lognormal": {"mu": place(), "sigma": size()}},
            "density": lambda: typed((low, high, draw.choice(shapes).replace("- -", "+ "))),
            "poisson": lambda: {"poisson": {"rate": size()}},
            "binomial": lambda: {"binomial": {"n": draw.choice([1, 4, 4, 9]), "p": chance()}},
            "table": lambda: {"table": {"values": [0, 1, 2, 5], "probabilities": draw.sample([0, 0.25, 0.25, 0.5], 4)}},
            "plane": lambda: plane([place(), place()], [[f"1 + {size()}", r := draw.choice([0, 0, 1, -0.5])], [r, 2]]),
        }.get(family, lambda: {family: {"location": place(), "scale": size()}})()

    continuous = ["normal"] * 4 + ["uniform", "exponential", "rayleigh", "gamma", "lognormal", "density", "density"]
    continuous += ["laplace", "cauchy", "logistic"]
    pool = draw.choice([continuous] * 5 + [["poisson", "binomial", "table"]] * 2 + [["plane"]])
    families = [draw.choice(pool)] * 2 if draw.random() < 0.6 else draw.choices(pool, k=2)
    point = [place(), place()] if pool == ["plane"] else draw.choice([1, 2])
    rule = draw.choice(
        [{}] * 4
        + [{"loss": [[0, size()], [size(), 0]]}, {"reject_cost": 0.3}, {"rule": "ml"}, {"rule": "minimax"}]
        + [{"rule": "neyman-pearson", "false_alarm": chance()}, {"rule": "euclidean"}]
    )
    prior = chance()
    keys = {"priors": [prior, f"1 - {prior}"], **rule}
    kind = seed % 5
    if kind == 0:
        symbols = {"a": "positive", "m": "real", "p": "probability"}
        classes = [
            model(f, lambda: draw.choice([1, 2, "a", "a", "2 a"]), lambda: draw.choice([0, 1, "m"])) for f in families
        ]
        return problem(*classes, **keys | draw.choice([{}, {"priors": ["p", "1 - p"]}]), symbols=symbols)
    classes = list(map(model, families))
    if kind == 1:
        ((family, parameters),) = classes[1].items()
        own = [] if family in ("density", "table") or pool == ["plane"] else [key for key in parameters if key != "n"]
        parameter = draw.choice(["w1.prior", "loss.w1.w2", *(f"w2.{key}" for key in own)])
        keys["what_if"] = {"parameter": parameter, **draw.choice([{}, {"point": point}, {"vanishes": "w2"}])}
    elif kind == 2:
        keys["observations"] = draw.choice([2, 3, 10])
    elif kind == 3:
        conditions = ["{0} < 1", "|{0} - 1| <= 1", "{0}^2 > 2 or {0} < -3", "1 <= {0} < 2", "exp({0}) > 3", "{0} != 1"]
        keys = {"rule": {"w2": draw.choice(conditions).format("x1" if pool == ["plane"] else "x")}, "classify": [point]}
    else:
        keys["ask"] = draw.sample(
            [
                "likelihood_ratio",
                "roc",
                "auc",
                "bhattacharyya_bound",
                "chernoff_bound",
                "boundary",
                "least_favourable_prior",
            ],
            3,
        )
    return problem(*classes, **keys)
