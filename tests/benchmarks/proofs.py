"""Any proof should cost at most two cold starts. A user's chain is set against SymPy on the same lines."""

import tempfile
from pathlib import Path

from problems.proofs import library
from problems.proofs.chain import check_text
from tests.benchmarks.timing import cold_start, command, seconds

HEAD = "vector x, m\ninvertible matrix A\npositive definite matrix C\n"


def chain(count):
    """Each line scales the map by another factor, so that none repeats the work of the one before."""
    lines = (f"({k} A (x - m))' ({k * k} A C A')^-1 ({k} A (x - m))" for k in range(1, count + 1))
    return HEAD + "(x - m)' C^-1 (x - m)\n= " + "\n= ".join(lines)


def with_sympy(count):
    import sympy
    from sympy.core.cache import clear_cache

    clear_cache()
    d = sympy.Symbol("d", integer=True, positive=True)
    x, m, A, C = (sympy.MatrixSymbol(name, d, width) for name, width in zip("xmAC", (1, 1, d, d)))
    last = (x - m).T * C.inv() * (x - m)
    for k in range(1, count + 1):
        line = (k * A * (x - m)).T * (k * k * A * C * A.T).inv() * (k * A * (x - m))
        assert (line - last).doit().expand().doit().is_ZeroMatrix
        last = line


def rows():
    costs = {name: seconds(lambda name=name: library.prove(name).json(), runs=1) for name in library.names()}
    for name in dict.fromkeys([*sorted(costs, key=costs.get)[-2:], "mahalanobis-invariance"]):
        yield f"derive prove {name}", command("prove", name), "cold start", cold_start(), 0.5
    yield "slowest theorem, from Python", max(costs.values()), "cold start", cold_start(), 0.5
    with tempfile.TemporaryDirectory() as folder:
        pdf = command("prove", "general-conic", "-o", Path(folder, "conic.pdf"))
        yield "derive prove general-conic, as a PDF with its plot", pdf, "cold start", cold_start(), 0.5
        for count in (10, 100):
            path = Path(folder, "chain.txt")
            path.write_text(chain(count))
            yield f"derive prove, a chain of {count} lines", command("prove", path), "cold start", cold_start(), 0.5
            ours = seconds(lambda count=count: check_text(chain(count)))
            peer = seconds(lambda count=count: with_sympy(count))
            yield f"a chain of {count} lines, from Python", ours, "SymPy matrix symbols", peer, 2
