"""The entry keeps the contract of SRBench's guide for contributors."""

import os
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.base import clone, is_regressor

FOLDER = Path(__file__).parents[2] / "benchmarks" / "srbench"


def test_the_entry_fits_under_srbenchs_settings_and_gives_its_models_to_sympy():
    assert {"metadata.yml", "install.sh", "regressor.py"} <= {path.name for path in FOLDER.iterdir()}
    entry = runpy.run_path(str(FOLDER / "regressor.py"))
    est = clone(entry["est"]).set_params(**entry["eval_kwargs"]["test_params"])
    est.random_state, est.max_time = 23654, 600
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (100, 2)), columns=["x1", "x0"])
    assert is_regressor(est.fit(X, X.x1 / (4 * np.pi * X.x0**2)))
    assert entry["model"](est, X) == entry["model"](entry["get_best_solution"](est)) == "x1/(4*pi*x0**2)"
    for member in entry["get_population"](est):
        function = sympy.lambdify(list(X.columns), sympy.sympify(entry["model"](member, X)))
        assert member.predict(X) == pytest.approx(function(X.x1.values, X.x0.values))


def test_a_test_stays_short_though_srbench_overwrites_the_time_and_no_prediction_is_nan():
    entry = runpy.run_path(str(FOLDER / "regressor.py"))
    est = clone(entry["est"]).set_params(**entry["eval_kwargs"]["test_params"])
    est.max_time = 360
    x = np.linspace(1, 5, 50)[:, None]
    est.fit(x, np.log(x[:, 0]))
    assert est.regressor_.seconds == 5
    assert est.predict([[-1.0], [0.0], [2.0]]) == pytest.approx([np.log(x).mean(), np.log(x).mean(), np.log(2)])


def test_the_installation_needs_no_variable_and_takes_the_wheel_beside_it(tmp_path, program):
    shutil.copy(FOLDER / "install.sh", tmp_path)
    (tmp_path / "python").symlink_to(program("echo"))
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}

    def install():
        command = [program("bash"), "install.sh"]
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, check=False)

    assert "add_to.sh" in install().stderr
    (wheel := tmp_path / "cgplab-1-py3-none-any.whl").touch()
    assert install().stdout == f"-m pip install {wheel}\n"
