"""A package that only the driver can import is named before any run."""

import pytest

import cgplab
from cgplab.errors import InputError
from cgplab.store.folder import Folder
from commands import stored_count

PLUGIN = """
import only_on_the_driver
from cgpcore.plugin import search

@search()
def guess(problem, state, rng, settings):
    problem.evaluate(rng.integers(problem.choices))
"""
RIVAL = {"kind": "sklearn", "estimator": "only_on_the_driver.Ridge"}


@pytest.mark.system
@pytest.mark.parametrize("by_plugin", [True, False])
def test_a_package_that_the_workers_lack_is_named_before_any_run(local_ray, tmp_path, monkeypatch, by_plugin):
    (elsewhere := tmp_path / "elsewhere").mkdir()  # A module beside the plug-in would travel with it.
    (elsewhere / "only_on_the_driver.py").write_text("from sklearn.linear_model import Ridge\n")
    (tmp_path / "mine.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(elsewhere)
    config = {"name": "needy", "seeds": 2, "budget": {"seconds": 1}, "problems": ["quartic-reuse"]}
    config |= {"algorithms": [{"kind": "es"}, {"kind": "guess"} if by_plugin else RIVAL]}
    with pytest.raises(InputError, match=r"The worker \S+ lacks .*only_on_the_driver"):
        cgplab.run(config | {"plugins": [str(tmp_path / "mine.py")] * by_plugin}, tmp_path, mlflow="off")
    assert (stored_count(tmp_path / "needy"), Folder(tmp_path / "needy").failures()) == (0, {})
