"""The classic suites of symbolic regression, numbered and sampled as in McDermott et al. (2012), as corrected since.

Where a paper has no test set, the test rows are further random ones from the ranges of the training rows.
"""

from cgpcore.expressions.written import WrittenFormula
from cgpcore.tasks.sampling import GridSample, Sample, SampledFormula, UniformSample

TEST_ROWS = 1000


def _uniform(low: float, high: float, rows: int, variables: int = 1) -> Sample:
    return UniformSample(((float(low), float(high)),) * variables, rows)


def _grid(low: float, high: float, step: float, variables: int = 1) -> Sample:
    return GridSample(((float(low), float(high)),) * variables, (float(step),) * variables)


_TWENTY, _SQUARE = _uniform(-1, 1, 20), _uniform(0, 1, 100, 2)
_KEIJZER_BOX = ((-1.0, 1.0), (1.0, 2.0), (-1.0, 1.0))
_KEIJZER_PLANE = _uniform(-3, 3, 20, 2), _grid(-3, 3, 0.01, 2)
_SALUSTOWICZ = "exp(-x) * x**3 * cos(x) * sin(x) * (cos(x) * sin(x)**2 - 1)"

_SUITES: dict[str, list[tuple[str, Sample, Sample | None]]] = {
    "koza": [
        ("x**4 + x**3 + x**2 + x", _TWENTY, None),
        ("x**5 - 2*x**3 + x", _TWENTY, None),
        ("x**6 - 2*x**4 + x**2", _TWENTY, None),
    ],
    "nguyen": [
        ("x**3 + x**2 + x", _TWENTY, None),
        ("x**4 + x**3 + x**2 + x", _TWENTY, None),
        ("x**5 + x**4 + x**3 + x**2 + x", _TWENTY, None),
        ("x**6 + x**5 + x**4 + x**3 + x**2 + x", _TWENTY, None),
        ("sin(x**2) * cos(x) - 1", _TWENTY, None),
        ("sin(x) + sin(x + x**2)", _TWENTY, None),
        ("log(x + 1) + log(x**2 + 1)", _uniform(0, 2, 20), None),
        ("sqrt(x)", _uniform(0, 4, 20), None),
        ("sin(x) + sin(y**2)", _SQUARE, None),
        ("2 * sin(x) * cos(y)", _SQUARE, None),
        ("x**y", _SQUARE, None),
        ("x**4 - x**3 + y**2/2 - y", _SQUARE, None),
    ],
    "keijzer": [
        *(("0.3 * x * sin(2*pi*x)", _grid(-end, end, 0.1), _grid(-end, end, 0.001)) for end in (1, 2, 3)),
        (_SALUSTOWICZ, _grid(0, 10, 0.05), _grid(0.05, 10.05, 0.05)),
        ("30*x*z / ((x - 10) * y**2)", UniformSample(_KEIJZER_BOX, 1000), UniformSample(_KEIJZER_BOX, 10_000)),
        ("harmonic(x)", _grid(1, 50, 1), _grid(1, 120, 1)),
        ("log(x)", _grid(1, 100, 1), _grid(1, 100, 0.1)),
        ("sqrt(x)", _grid(0, 100, 1), _grid(0, 100, 0.1)),
        ("asinh(x)", _grid(0, 100, 1), _grid(0, 100, 0.1)),
        ("x**y", _SQUARE, _grid(0, 1, 0.01, 2)),
        ("x*y + sin((x - 1) * (y - 1))", *_KEIJZER_PLANE),
        ("x**4 - x**3 + y**2/2 - y", *_KEIJZER_PLANE),
        ("6 * sin(x) * cos(y)", *_KEIJZER_PLANE),
        ("8 / (2 + x**2 + y**2)", *_KEIJZER_PLANE),
        ("x**3/5 + y**3/2 - y - x", *_KEIJZER_PLANE),
    ],
    "pagie": [("1 / (1 + x**-4) + 1 / (1 + y**-4)", _grid(-5, 5, 0.4, 2), None)],
    "vladislavleva": [
        ("exp(-(x - 1)**2) / (1.2 + (y - 2.5)**2)", _uniform(0.3, 4, 100, 2), _grid(-0.2, 4.2, 0.1, 2)),
        (_SALUSTOWICZ, _grid(0.05, 10, 0.1), _grid(-0.5, 10.5, 0.05)),
        (
            f"{_SALUSTOWICZ} * (y - 5)",
            GridSample(((0.05, 10.0), (0.05, 10.05)), (0.1, 2.0)),
            GridSample(((-0.5, 10.5), (-0.5, 10.5)), (0.05, 0.5)),
        ),
        (
            "10 / (5 + (x1 - 3)**2 + (x2 - 3)**2 + (x3 - 3)**2 + (x4 - 3)**2 + (x5 - 3)**2)",
            _uniform(0.05, 6.05, 1024, 5),
            _uniform(-0.25, 6.35, 5000, 5),
        ),
        (
            "30 * (x - 1) * (z - 1) / (y**2 * (x - 10))",
            UniformSample(((0.05, 2.0), (1.0, 2.0), (0.05, 2.0)), 300),
            GridSample(((-0.05, 2.1), (0.95, 2.05), (-0.05, 2.1)), (0.15, 0.1, 0.15)),
        ),
        ("6 * sin(x) * cos(y)", _uniform(0.1, 5.9, 30, 2), _grid(-0.05, 6.05, 0.02, 2)),
        (
            "(x - 3) * (y - 3) + 2 * sin((x - 4) * (y - 4))",
            _uniform(0.05, 6.05, 300, 2),
            _uniform(-0.25, 6.35, 1000, 2),
        ),
        (
            "((x - 3)**4 + (y - 3)**3 - (y - 3)) / ((y - 2)**4 + 10)",
            _uniform(0.05, 6.05, 50, 2),
            _grid(-0.25, 6.35, 0.2, 2),
        ),
    ],
}
SUITES = {suite: [f"{suite}-{i}" for i in range(1, len(members) + 1)] for suite, members in _SUITES.items()}


def task_of(name: str) -> SampledFormula:
    suite, _, number = name.partition("-")
    text, sample, test_sample = _SUITES[suite][int(number) - 1]
    formula = WrittenFormula(text)
    features, test_sample = tuple(formula.variables), test_sample or UniformSample(sample.ranges, TEST_ROWS)
    return SampledFormula.of(formula.stored(features), features, formula.target, sample, test_sample)
