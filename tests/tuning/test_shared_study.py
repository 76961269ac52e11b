import optuna
import pytest
from optuna.trial import TrialState

from commands import finished, launch, wait_until, write_config
from servers import PASSWORD, postgres

pytestmark = pytest.mark.system


def test_two_drivers_start_on_an_empty_database_and_one_finishes_what_the_killed_one_began(tmp_path, program):
    algorithm = {"kind": "es", "mutation": "point", "rate": {"float": [0.01, 0.2]}}
    tuning = {"trials": 24, "seeds_per_trial": 2, "seed": 0}
    config = write_config(
        tmp_path, problems=["multiply4"], algorithms=[algorithm], budget={"seconds": 0.5}, tuning=tuning
    )
    with postgres(program) as server:
        options = ["--storage", server.url(), "--workers", "1", "--mlflow", "off"]
        victim, survivor = (launch("tune", config, "--out", out, *options, cwd=tmp_path) for out in ("a", "b"))
        wait_until(lambda: all(list(tmp_path.glob(f"{out}/trial/runs/*")) for out in "ab"))
        study = optuna.load_study(study_name=None, storage=server.url(scheme="postgresql+psycopg"))
        wait_until(lambda: len({t.user_attrs["driver"] for t in study.get_trials(states=[TrialState.COMPLETE])}) == 2)
        victim.kill()
        printed = finished(survivor) + finished(victim, -9)
        trials = study.trials
    complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
    assert len({trial.params["rate"] for trial in complete}) == len(complete) == 24
    assert not [trial for trial in trials if trial.state == TrialState.RUNNING]
    assert PASSWORD not in printed
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]
