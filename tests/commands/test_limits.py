"""Input past a limit that the docs state is refused by name, within a small allowance of memory and of CPU time."""

import signal
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads its own size from /proc")
MEMORY, SECONDS = 1_000_000_000, 20


def normal(mean):
    return f"class = [{{ normal = {{ mean = 0, sd = 1 }} }}, {{ normal = {{ mean = {mean}, sd = 1 }} }}]\n"


def table(rows, features, classes):
    header = ",".join(f"x{k}" for k in range(features)) + ",kind\n"
    cells = (",".join(str((n * n + 7 * k * n + k) % 1009) for k in range(features)) for n in range(rows))
    return header + "".join(f"{row},c{n % classes}\n" for n, row in enumerate(cells))


def sparse(start, size):
    def write(path):
        with path.open("wb") as file:
            file.write(start)
            file.truncate(size)

    return write


def workbook_bomb(path):
    """Only its index claims the size, which is what a reader must go by."""
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.filelist[0].file_size = 600_000_000


def mean(formula):
    return "solve p.toml", {"p.toml": normal(f'"{formula}"')}


def model(text, more=""):
    return "solve p.toml", {"p.toml": f"{more}\n[[class]]\n{text}\n[[class]]\n{text.replace('7', '8')}"}


def answer(text):
    return "check p.toml", {"p.toml": normal(1) + f"[answers]\nerror = {text}"}


VARIED = {"p.toml": normal('"m"') + "vary = { m = { from = 1, to = 1000, step = 1 } }\n"}
WAVY = """class = [
    { density = [{ on = [0, inf], value = "2/5 (2 + sin(x)) exp(-x)" }] },
    { exponential = { rate = 1 } },
]"""
DATA = 'data = { file = "d.csv", label = "kind" }'
# name: (command line, files as text or as a function that gives or writes it, what the message holds)
CASES = {
    "problem file": ("solve p.toml", {"p.toml": sparse(b"", 3 * 10**9)}, "2 MB"),
    "endless problem file": ("solve /dev/zero", {}, "2 MB"),
    "nested TOML": ("solve p.toml", {"p.toml": "a = " + "[" * 10**5}, "nested"),
    "classes": ("solve p.toml", {"p.toml": "[[class]]\nnormal = { mean = 0, sd = 1 }\n" * 1000}, "30"),
    "features": (
        "solve p.toml",
        {"p.toml": f"[[class]]\nnormal = {{ mean = {[0] * 50_000}, covariance = 1 }}\n" * 2},
        "100",
    ),
    "points": ("solve p.toml", {"p.toml": normal(1) + f"classify = {[1] * 100_000}"}, "1000"),
    "symbols": ("solve p.toml", {"p.toml": normal(1) + f"symbols = {[f'a{n}' for n in range(50_000)]}"}, "20"),
    "observations": ("solve p.toml", {"p.toml": normal(1) + f"observations = {10**15}"}, "100000"),
    "decisions": ("solve p.toml", {"p.toml": normal(1) + f"loss = {[[0, 1]] * 50_000}"}, "30"),
    "given rows": ("solve p.toml", {"p.toml": f"posteriors = {[[0.5, 0.5]] * 50_000}\nclass = [{{}}, {{}}]"}, "1000"),
    "parts": ("solve p.toml", {"p.toml": normal(1) + "[[part]]\n" * 50_000}, "26"),
    "values of a table": (
        *model(f"table = {{ values = {[*range(5000)]}, probabilities = {[0.0002] * 5000} }}"),
        "1000",
    ),
    "pieces": (*model("density = [" + '{ on = [0, 1], value = "1" },' * 5000 + "]"), "50"),
    "components": (*model("mixture = [" + "{ weight = 0.001, poisson = { rate = 7 } }," * 1000 + "]"), "50"),
    "nested models": (*model("mixture = [{ weight = 1, " * 40 + "poisson = { rate = 7 }" + "}]" * 40), "nest"),
    "binomial": (*model(f"binomial = {{ n = {10**12}, p = 0.7 }}"), "5000"),
    "binomial, observed": (*model("binomial = { n = 5000, p = 0.7 }", "observations = 100000"), "5000"),
    "lognormal": (*model("lognormal = { mu = 7e100, sigma = 1 }"), "500"),
    "values observed": (*model("laplace = { location = 7, scale = 1 }", "observations = 100000"), "100"),
    "endless crossings": ("solve p.toml", {"p.toml": WAVY}, "cross"),
    "typed samples": ("solve p.toml", {"p.toml": f"[[class]]\nsamples = {[*range(20_001)]}\n" * 2}, "20000"),
    "exponent in TOML": ("solve p.toml", {"p.toml": normal("1e999999999")}, "300"),
    "long text": (*mean("1+" * 100_000 + "1"), "20000"),
    "brackets": (*mean("(" * 5000 + "1" + ")" * 5000), "40"),
    "depth": (*mean("2^" * 3000 + "1"), "deep"),
    "digits": (*mean("9" * 10_000), "1000"),
    "exponent": (*mean("1e999999999"), "1000"),
    "operations": (*mean("+".join(["pi*e"] * 3000)), "2000"),
    "tower of powers": (*mean("9^9^9^9"), "too large"),
    "bits": (*mean("((9^999)^999)^999"), "large"),
    "factorial": (*mean("999999999!"), "1000"),
    "root": (*mean("2^(1/999999999)"), "too high"),
    "exponentials": (*mean("exp(exp(exp(exp(9))))"), "too large"),
    "features of data": ("solve p.toml", {"p.toml": DATA, "d.csv": lambda _: table(300, 101, 2)}, "100"),
    "classes of data": ("solve p.toml", {"p.toml": DATA, "d.csv": lambda _: table(310, 1, 31)}, "30"),
    "features to fit": ("fit d.csv", {"d.csv": lambda _: table(40, 1001, 2)}, "1000"),
    "classes to fit": ("fit d.csv", {"d.csv": lambda _: table(2010, 1, 201)}, "200"),
    "covariances to fit": ("fit d.csv --method qda", {"d.csv": lambda _: table(90, 900, 30)}, "20000000"),
    "terms of anderson": ("fit d.csv --method anderson", {"d.csv": lambda _: table(400, 24, 2)}, "300"),
    "bootstrap": (f"fit iris --bootstrap {10**12}", {}, "bootstrap"),
    "clusters": ("cluster d.csv --radius 0.001", {"d.csv": "x\n" + "\n".join(map(str, range(5000)))}, "1000"),
    "sweep": (f"cluster iris --steps {10**12}", {}, "steps"),
    "simulated numbers": (f"simulate pulse -n {10**12}", {}, "25000000"),
    "sample sizes": (f"sample-size pulse --sizes {10**12}", {}, "size"),
    "repeats": (f"sample-size pulse --repeats {10**12}", {}, "repeats"),
    "data file": ("fit d.csv", {"d.csv": sparse(b"x,kind\n1,a\n", 3 * 10**9)}, "2000 MB"),
    "line": ("fit d.csv", {"d.csv": lambda _: "x,kind\n" + "1" * 5_000_000}, "2000000"),
    "columns": ("fit d.csv", {"d.csv": lambda _: table(4, 50_000, 2)}, "5000"),
    "classes in a table": ("fit d.csv --label kind", {"d.csv": lambda _: table(50_000, 1, 25_000)}, "1000"),
    "workbook": ("fit d.xlsx", {"d.xlsx": workbook_bomb}, "500"),
    "class sheet": ("grade pulse c.csv -o m.csv", {"c.csv": sparse(b"id,error\n", 10**9)}, "50 MB"),
    "students": ("grade pulse c.csv -o m.csv", {"c.csv": lambda _: "id,error\n" + "7,1\n" * 300_000}, "200000"),
    "variants": (f"exam p.toml --variants {10**9} -o exam", VARIED, "500"),
    "problems on a paper": ("exam " + "p.toml " * 21 + "--variants 2 -o exam", VARIED, "20"),
    "variant files": ("exam p.toml apples --variants 400 -o exam", VARIED, "600"),
    "values of a name": (
        "exam p.toml --variants 2 -o exam",
        {"p.toml": VARIED["p.toml"].replace("1000", "1e15")},
        "10000",
    ),
    "chain file": ("prove c.txt", {"c.txt": sparse(b"", 3 * 10**9)}, "100"),
    "lines of a chain": ("prove c.txt", {"c.txt": "scalar a\na\n" + "= a\n" * 10_000}, "200"),
    "names in a chain": ("prove c.txt", {"c.txt": "".join(f"scalar a_{n}\n" for n in range(100)) + "a_1 = a_1"}, "40"),
}
UNREADABLE = {
    "long answer": '"' + "1+" * 100_000 + '1"',
    "long list": str(["1+" * 5000 + "1"] * 100),
    "many decimals": '"' + "+".join(f"0.{n}1" for n in range(1000)) + '"',
    "tower of powers": '"9^9^9^9"',
}


@pytest.fixture
def capped(run):
    import resource

    def capped(line, files):
        for name, content in files.items():
            if text := content(Path(name)) if callable(content) else content:
                Path(name).write_text(text)
        limits = resource.getrlimit(resource.RLIMIT_AS)
        size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + MEMORY, limits[1]))
        handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)  # an overrun ends as an interrupt
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
        try:
            return run(line)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, handler)
            resource.setrlimit(resource.RLIMIT_AS, limits)

    return capped


@pytest.mark.parametrize(("line", "files", "named"), CASES.values(), ids=CASES)
def test_refused(capped, line, files, named):
    status, said = capped(line, files)
    assert status == 2 and named in said.replace(",", "") and len(said) < 500, said[:1000]
    assert {path.name for path in Path().iterdir()} == {*files}


@pytest.mark.parametrize("text", UNREADABLE.values(), ids=UNREADABLE)
def test_an_answer_past_a_limit_gets_a_verdict(capped, text):
    assert capped(*answer(text)) == (1, "")
