"""The Feynman Symbolic Regression Database (Udrescu and Tegmark, 2020), with the names and ranges that PMLB gives it.

The units in feynman.csv, which are exponents of m, s, kg, K and V, come through PhySO.
"""

from cgpcore.expressions.written import WrittenFormula
from cgpcore.tasks.sampling import SampledFormula, UniformSample
from cgplab.problems.suites.listings import listed

TRAINING_ROWS, TEST_ROWS = 10_000, 2500


def task_of(name: str) -> SampledFormula:
    line = listed("feynman")[name]
    features = tuple(line["variables"].split(";"))
    lows, highs = (map(float, line[ends].split(";")) for ends in ("lows", "highs"))
    ranges = tuple(zip(lows, highs, strict=True))
    samples = UniformSample(ranges, TRAINING_ROWS), UniformSample(ranges, TEST_ROWS)
    return SampledFormula.of(WrittenFormula(line["formula"]).stored(features), features, line["output"], *samples)
