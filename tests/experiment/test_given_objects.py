"""Decorated objects in a config dict. The cells run as a kernel runs them: in a module `__main__` without a file."""

import linecache
import subprocess
import sys
import textwrap
from itertools import count
from pathlib import Path

import pytest

from cgplab import InputError
from cgplab.experiment.experiment import read_experiment
from cgplab.experiment.plugins import contributions

IMPORTS = """
import abc, collections, dataclasses, enum, fractions, functools, math, re, threading, typing
import numba, numpy as np, pandas as pd, scipy.interpolate
from cgpcore.plugin import *
"""
PROBLEM = "@problem(inputs=1)\ndef mine(program, rng, settings):\n    return {}\n"
_numbers = count()


def kernel(*cells):
    namespace = {"__name__": "__main__"}
    for cell in map(textwrap.dedent, (IMPORTS, *cells)):
        name = f"<cell-{next(_numbers)}>"
        linecache.cache[name] = (len(cell), None, cell.splitlines(keepends=True), name)
        exec(compile(cell, name, "exec"), namespace)  # noqa: S102
    return namespace


def experiment(problems, **algorithm):
    return read_experiment(
        {"seeds": 1, "budget": {"iterations": 5}, "problems": problems, "algorithms": [{"kind": "es"} | algorithm]}
    )


# Each has a cell in which K stands for a number, and an expression that depends on that number.
USES = {
    "global": ("k = K", "k"),
    "containers": ("k = {'a': [(K,), {'x', 'y'}, float('inf'), b'z' * 500, 1j, range(3)]}", "k['a'][0][0]"),
    "small array": ("k = np.array([[K, np.nan]], 'f4')", "k[0, 0]"),
    "large array": ("k = np.zeros((5000, 2)); k[2500] = K", "k.sum()"),
    "scalar": ("k = np.float32(K) / 3", "k"),
    "frame": (
        "k = pd.DataFrame({'a b': [1, K], 's': ['u', None], 'c': pd.Categorical(['p', 'q']),"
        " 't': pd.to_datetime(['2020', '2021'])}, index=['i', 'j'])",
        "k.loc['j', 'a b'] + k.s.isna().sum() + k.c.cat.codes.sum() + k.t.dt.year.sum()",
    ),
    "closures": ("def make(k):\n return lambda x: x * k\nf, g = make(K), make(7)", "f(1) + g(10)"),
    "lambdas on a line": ("f, g = lambda: 1, lambda: K", "f() + 10 * g()"),
    "default": ("k = K\ndef f(x=k, *, y=[k]): return x + y[0]\nk = 0", "f() + k"),
    "recursion": ("def f(n): return g(n - 1) if n else K\ndef g(n): return f(n)", "f(3)"),
    "redefined": ("def f(): return K\nold = f\ndef f(): return old() + 1", "f()"),
    "shadowed builtin": ("max = K; problem_ = [float('nan')]", "max + len(problem_)"),
    "numba": ("k = K\n@numba.njit(fastmath=True)\ndef f(x): return x * k", "f(2.0)"),
    "numba signature": ("@numba.njit('f8(f8[:], i8)')\ndef f(x, n): return x[n] * K", "f(np.ones(2), 1)"),
    "vectorized": ("@numba.vectorize(['f8(f8)'])\ndef f(x): return x * K", "f(np.ones(2)).sum()"),
    "cached": ("@functools.cache\ndef f(n): return f(n - 1) if n else K", "f(2)"),
    "wrapped": (
        "def twice(f):\n @functools.wraps(f)\n def g(): return 2 * f()\n return g\n@twice\ndef f(): return K",
        "f()",
    ),
    "partial": ("f = functools.partial(math.pow, fractions.Fraction(K, 2))", "f(2)"),
    "classes": (
        "class A(abc.ABC):\n n = 1\n def __init__(self): self.__k = 2\n def f(self): return self.__k * self.n\n"
        "class B(A):\n @property\n def p(self): return super().f()\n"
        " @functools.cached_property\n def q(self): return 1\n"
        "b = B(); A.n = K",
        "b.p + B().p + B().q",
    ),
    "dataclass": (
        "@dataclasses.dataclass(frozen=True)\nclass D:\n a: int\n b: list = dataclasses.field(default_factory=list)\n"
        " c: int = 4\nd = D(K)",
        "d.a + D(1).c + (d == D(d.a))",
    ),
    "named tuple": ("class P(typing.NamedTuple):\n a: int = 1\n def f(self): return self.a\np = P(K)", "p.f() + P().a"),
    "enum": ("class E(enum.Enum):\n A = K\ne = E.A", "e.value + (e is E.A)"),
    "library object": ("f = scipy.interpolate.CubicSpline([0, 1, 2], [0, K, 1])", "float(f(0.5))"),
    "distribution": ("import scipy.stats; np.random.seed(); d = scipy.stats.norm(K)", "d.mean()"),
    "polynomial": ("f = np.poly1d([K, 1])", "f(2)"),
    "generator": ("g = np.random.default_rng(K)", "g.bit_generator.state['state']['state'] % 1000"),
    "imported": (
        "from scipy.special import erf\nfrom numpy import sin\nk = K",
        "erf(k) + sin(k) + scipy.special.j0(k)",
    ),
    "decorated": ("@function\ndef f(x): return x * K", "f(2)"),
}


@pytest.mark.parametrize(("cell", "expression"), USES.values(), ids=USES)
def test_a_value_reaches_the_plug_in_and_counts_in_the_id(cell, expression):
    ids = []
    for number, other in (("2", ""), ("2", "unused = f_2 = 5"), ("3", "")):
        mine = kernel(other, PROBLEM.format(expression), cell.replace("K", number))["mine"]
        made = experiment([mine])
        assert contributions(made.plugins[0])[0](None, None, None) == mine(None, None, None)
        assert experiment([mine]).cells()[0].identity == made.cells()[0].identity
        ids.append(made.cells()[0].identity)
    assert ids[0] == ids[1] != ids[2]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("k = threading.Lock()", "mine uses k: a lock cannot be captured"),
        ("g = (i for i in [1])\ndef k(): return g", "k uses g: a generator cannot be captured"),
        ("k = []; k.append(k)", "mine uses k: it contains itself"),
        ("", "uses k, which is not defined"),
        ("def k(): return globals()['z']", "uses globals"),
        ("exec('def k(): pass')", "no source of k"),
        ("k = np.zeros(4_000_000)", "the limit is"),
    ],
)
def test_what_cannot_be_captured_is_refused_by_name(cell, message):
    with pytest.raises(InputError, match=message):
        experiment([kernel(cell, PROBLEM.format("k"))["mine"]])


def test_a_constant_that_a_cell_sets_in_a_module_is_refused(tmp_path, monkeypatch):
    (tmp_path / "own_constants.py").write_text("K = 1")
    monkeypatch.syspath_prepend(tmp_path)
    cells = kernel("import own_constants", PROBLEM.format("own_constants.K"))
    assert [module.name for module in experiment([cells["mine"]]).plugins[0].modules] == ["own_constants"]
    cells["own_constants"].K = 2
    with pytest.raises(InputError, match=r"own_constants\.K is 2 here and 1 in its file"):
        experiment([cells["mine"]])


def test_a_function_without_a_decorator_is_refused():
    with pytest.raises(InputError, match=r"problems\[0\]: bare needs a decorator"):
        experiment([kernel("def bare(program, rng, settings): return 0")["bare"]])


def test_objects_stand_wherever_their_names_do():
    cells = kernel("""
        def make(k):
            @problem(Setting("size", 2, "How many."), inputs=1)
            def poly(program, rng, settings): return k
            return poly
        @function
        def relu(x): return max(x, 0.0)
        @quantity
        def one(genome): return 1
        @search
        def guess(problem, state, rng, settings): problem.evaluate(rng.integers(problem.choices))
    """)
    first, second, relu, one, guess = cells["make"](1), cells["make"](2), cells["relu"], cells["one"], cells["guess"]
    made = experiment(
        [first, {"problem": second, "size": 3}],
        kind=guess,
        only=(first, second),
        functions={"grid": [["add"], ("add", relu)]},
        record=[one],
    )
    assert [problem.name for problem in made.problems] == ["poly", "poly_2"]
    assert made.document["algorithms"] == [
        {
            "kind": "guess",
            "only": ["poly", "poly_2"],
            "functions": {"grid": [["add"], ["add", "relu"]]},
            "record": ["one"],
        }
    ]
    assert len({cell.identity for cell in made.cells()}) == 4
    by_name = read_experiment({**made.document, "plugins": [first, second, relu, one, guess]})
    assert [cell.identity for cell in by_name.cells()] == [cell.identity for cell in made.cells()]
    assert (repr(first), relu(-1.0)) == ("<@problem poly(size=2)>", 0)


SCRIPT = """
import numpy as np, cgplab, shapes
from cgpcore.plugin import *
X = np.linspace(-1, 1, 300)[:, None]
@problem(inputs=1, files=["shift.txt"], load=lambda file: float(file.read()))
def cubic(program, rng, settings):
    return float(np.abs(program(X) - shapes.cube(X) - settings.data).mean())
@function
def relu(x):
    return max(x, 0.0)
@mutation
def last(genome, rng, settings):
    mutate_slot(genome, len(genome.genes) - 1, rng)
algorithm = {"kind": "es", "functions": [relu], "mutation": last, "nodes": {"grid": [5, 9]}}
config = {"seeds": 2, "budget": {"iterations": 20}, "problems": [cubic], "algorithms": [algorithm]}
folder = cgplab.tune(config | {"tuning": {"grid_seeds": 2}}, mlflow="off", workers=1)
print(*cgplab.load(folder).run_id)
"""


@pytest.mark.system
def test_a_script_s_results_can_be_bundled_verified_and_exported(tmp_path):
    def output(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        return done.returncode, done.stdout + done.stderr * bool(done.returncode)

    (home := tmp_path / "code").mkdir()
    for name, text in {"study.py": SCRIPT, "shapes.py": "def cube(x): return x**3", "shift.txt": "0.5"}.items():
        (home / name).write_text(text)
    cgplab, folder = Path(sys.executable).with_name("cgplab"), tmp_path / "results" / "experiment-tuned"
    status, ids = output(sys.executable, home / "study.py")
    assert (status, len(ids.split())) == (0, 2), ids
    (relu,) = folder.glob("plugins/relu*")
    assert output(cgplab, "export", folder, ids.split()[0], "--plugin", relu)[0] == 0
    assert output(cgplab, "bundle", folder, "--out", "study.zip")[0] == 0
    home.rename(tmp_path / "gone")
    assert "--run-plugins" in output(cgplab, "verify", "study.zip")[1]
    status, verdict = output(cgplab, "verify", "study.zip", "--run-plugins")
    assert status == 0, verdict
