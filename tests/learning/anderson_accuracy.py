"""Measures the table in docs/anderson.md: python tests/learning/anderson_accuracy.py (about two minutes)."""

import numpy as np
from scipy import stats
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import LinearSVC

from numeric import QDA, AndersonSeries


class Independent:
    def __init__(self, *axes):
        self.axes = axes

    def rvs(self, size, random_state):
        return np.column_stack([axis.rvs(size, random_state=random_state) for axis in self.axes])

    def pdf(self, rows):
        return np.prod([axis.pdf(column) for axis, column in zip(self.axes, rows.T)], axis=0)


class Mixed:
    def __init__(self, share, first, second):
        self.share, self.first, self.second = share, first, second

    def rvs(self, size, random_state):
        draws = (each.rvs(size=size, random_state=random_state) for each in (self.first, self.second))
        return np.where(random_state.random((size, 1)) < self.share, *draws)

    def pdf(self, rows):
        return self.share * self.first.pdf(rows) + (1 - self.share) * self.second.pdf(rows)


normal, TILTED = stats.multivariate_normal, [[4, 1], [1, 1]]
MODELS = {  # the first class's prior, and the two classes
    "model example": Mixed(0.6, normal([0, 0]), normal([0, 2], TILTED)),
    "normal, 4 features": Mixed(0.3, normal([0] * 4), normal([1, 1, 0, 0], np.diag([2, 0.5, 3, 1]))),
    "Student t, 3 degrees": Mixed(0.6, stats.multivariate_t([0, 0], df=3), stats.multivariate_t([0, 2], TILTED, df=3)),
    "gamma": Mixed(0.5, Independent(stats.gamma(2), stats.gamma(1.5)), Independent(stats.gamma(5), stats.gamma(3))),
    "Laplace": Mixed(
        0.4, Independent(stats.laplace(), stats.laplace()), Independent(stats.laplace(2), stats.laplace(1, 2))
    ),
    "normal, 5 % outliers": Mixed(0.5, Mixed(0.95, normal([0, 0]), normal([0, 0], 25)), normal([2, 1])),
}
METHODS = {
    "default": AndersonSeries(),
    "no normal start": AndersonSeries(normal_start=False),
    "published": AndersonSeries(method="published"),
    "QDA": QDA(),
    "Platt": CalibratedClassifierCV(
        make_pipeline(StandardScaler(), PolynomialFeatures(include_bias=False), LinearSVC()), method="sigmoid"
    ),
}


def draw(model, size, seed):
    """Rows, their classes, and the true posterior of the first class."""
    generator = np.random.default_rng(seed)
    second = generator.random(size) >= model.share
    first_rows, second_rows = (each.rvs(size=size, random_state=generator) for each in (model.first, model.second))
    rows = np.where(second[:, None], second_rows, first_rows)
    return rows, second.astype(int), model.share * model.first.pdf(rows) / model.pdf(rows)


def median_rmse(method, model, size, seeds):
    """At the sample's own points, as the paper measures it."""
    samples = (draw(model, size, seed) for seed in seeds)
    return np.median([np.sqrt(np.mean((method.fit(X, y).predict_proba(X)[:, 0] - p) ** 2)) for X, y, p in samples])


if __name__ == "__main__":
    print("| Classes | Points |", " | ".join(METHODS), "|")
    for name, model in MODELS.items():
        for size, seeds in ((500, range(1000, 1060)), (5000, range(1000, 1020))):
            cells = (f"{median_rmse(method, model, size, seeds):.3f}" for method in METHODS.values())
            print(f"| {name} | {size} |", " | ".join(cells), "|", flush=True)
