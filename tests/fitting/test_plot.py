"""`fit --plot`: what it draws, and which files it may replace."""

import json
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

from cgpcore.expressions.parsing import parse
from cgpcore.tasks.dataset import Dataset, Rows
from cgplab import InputError
from cgplab.fitting.drawing import figure_of
from cgplab.fitting.plot import plot_file, write_plot
from searches import finish

X = np.random.default_rng(0).uniform(1, 3, (60, 2))
PRODUCT = Dataset(Rows(X, X.prod(axis=1) * np.random.default_rng(1).normal(1, 0.05, 60)), ("a", "b"), "y", 0.25)


def record_of(task, loss="squared"):
    outcome = finish(task, "cgp-laws", budget={"evaluations": 3000}, loss=loss)
    return outcome | {
        "extra": json.dumps(outcome["extra"]),
        "params": json.dumps({"loss": loss, "max_length": 32}),
        "seed": 0,
    }


@pytest.mark.parametrize(
    ("loss", "label", "errors"),
    [
        ("squared", "mean squared error", lambda y, fit: (y - fit) ** 2),
        ("absolute", "mean absolute error", lambda y, fit: abs(y - fit)),
        ("relative", "mean squared relative error", lambda y, fit: (1 - fit / y) ** 2),
        ("log", "mean squared log error", lambda y, fit: np.log(y / fit) ** 2),
    ],
)
def test_the_front_is_drawn_in_the_loss_that_decided_up_to_the_longest_length(loss, label, errors):
    record = record_of(PRODUCT, loss)
    axes, formula = figure_of(record, PRODUCT).axes[0], parse(record["expression"], 2)
    assert axes.get_ylabel() == f"{label} (log scale)"
    for line, (x, y) in zip(axes.lines[:2], PRODUCT.split(0), strict=True):
        drawn = dict(line.get_xydata().tolist())
        assert drawn[record["length"]] == pytest.approx(errors(y, formula.outputs(x)[:, 0]).mean())
        assert drawn.keys() == {32, *(entry["length"] for entry in json.loads(record["extra"])["front"])}


def test_each_target_has_its_formula():
    task = Dataset(
        Rows(X, np.column_stack([X[:, 0] * X[:, 1], X[:, 0] / X[:, 1]])), ("a", "b"), "p", 0, targets=("p", "q")
    )
    assert figure_of(record_of(task), task).get_suptitle() == "p = a * b\nq = a / b"


@pytest.mark.parametrize("suffix", [".png", ".SVG", ".pdf"])
def test_only_a_plot_that_cgplab_drew_is_replaced_and_it_keeps_its_link_and_mode(tmp_path, suffix):
    record, real, link = record_of(PRODUCT), tmp_path / f"real{suffix}", tmp_path / f"link{suffix}"
    (other := Figure()).suptitle("cgplab fit --plot")
    other.savefig(real)
    with pytest.raises(InputError, match="is not a plot that cgplab drew"):
        plot_file(real)
    real.unlink()
    write_plot(plot_file(real), record, PRODUCT)
    before = real.read_bytes()
    real.chmod(0o600)
    link.symlink_to(real)
    write_plot(plot_file(link), record_of(PRODUCT, "log"), PRODUCT)
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)
    assert real.read_bytes() != before


def test_a_place_that_cannot_be_written_is_refused_without_importing_matplotlib(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        plot_file(tmp_path / "file" / "fit.png")
    script = "import sys, cgplab.fitting.plot as p; p.plot_file(p.Path('a.png')); sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
