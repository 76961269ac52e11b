"""What one driver can sustain. Give a number of runs, with `off` after it for Parquet alone; or give `tasks`.

The runs are real but tiny. Workers, not the driver, set the pace on a small machine, so the driver's limit is taken
from the processor time that it spends, all its threads counted, and MLflow's from that of the mirroring process.
"""

import resource
import sys
import tempfile
import time

import psutil

from cgplab.execution.campaign import Options, campaign_for
from cgplab.experiment.experiment import read_experiment


def measure(runs, mlflow, seconds=None):
    """Processor seconds of the driver and of the mirror. With `seconds`, each task has one run."""
    problem, budget = ("multiply5", {"seconds": seconds}) if seconds else ("parity2", {"evaluations": 1})
    config = {"seeds": runs, "budget": budget, "problems": [problem], "algorithms": [{"kind": "es"}]}
    experiment, driver = read_experiment(config), psutil.Process()
    with tempfile.TemporaryDirectory() as out:
        with campaign_for(experiment, Options(out, mlflow=mlflow)) as campaign:
            campaign.request(experiment.cells()[0])
            if seconds:
                take = campaign.queue.take
                campaign.queue.take = lambda _, cores: take(1e-9, cores)
            while campaign.outstanding == runs:
                campaign.step()
            before, left = time.process_time(), campaign.outstanding
            while campaign.outstanding:
                campaign.step()
            campaign.ledger.flush()
            own = (time.process_time() - before) * runs / left
            campaign.close()
            children = driver.cpu_times()
        mirror = sum(driver.cpu_times()[2:4]) - sum(children[2:4])
    return own, mirror


if sys.argv[1] == "tasks":
    print(f"{3000 / measure(3000, 'off', seconds=0.001)[0]:,.0f} tasks a second")
else:
    runs = int(sys.argv[1])
    own, mirror = measure(runs, (sys.argv[2:] or [None])[0])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    print(f"{runs:,} runs: the driver takes {runs / own:,.0f} a second, in {peak:.0f} MB")
    if mirror:
        print(f"MLflow takes {runs / mirror:,.0f} a second")
