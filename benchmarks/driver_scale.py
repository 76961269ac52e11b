"""What one driver can sustain. Give a number of runs, with `off` after it for Parquet alone; or give `tasks`.

A small machine has too few workers to load a driver, so its Ray tasks here make no runs: they return copies of 500
real records under new seeds. All else is the real driver. Its limit is taken from the processor time that it spends,
all threads counted, and MLflow's from that of the mirroring process.
"""

import resource
import sys
import tempfile
import time
from contextlib import ExitStack

import numpy as np
import psutil
import pyarrow as pa
import ray

from cgplab.execution import scheduler
from cgplab.execution.campaign import Options, campaign_for
from cgplab.execution.cluster import connected
from cgplab.execution.worker import Job, Result, advance
from cgplab.experiment.experiment import read_experiment


def replaying(experiment, seconds):
    """A task that reports each run as having taken this long, which decides how many the next task gets."""
    [cell], [problem] = experiment.cells(), experiment.problems
    real = ray.put(advance([Job(cell, seed) for seed in range(500)], {problem.hash: problem.task}, (), 60).runs)

    def task(core, driver, number, shared, work):
        seeds = [job.seed for job in ray.cloudpickle.loads(work)[0]]
        runs = ray.get(real).take(np.array(seeds) % 500)
        new = {"run_id": cell.run_ids(seeds), "seed": seeds, "started": [int(1000 * time.time())] * len(seeds)}
        runs = pa.table({name: new.get(name, runs[name]) for name in runs.column_names}, runs.schema)
        return Result(list(range(len(seeds))), runs, seconds=dict.fromkeys(range(len(seeds)), seconds))

    return lambda: ray.remote(task)


def measure(runs, runs_a_task, mlflow):
    """Processor seconds of the driver and of the mirror."""
    config = {"seeds": runs, "budget": {"iterations": 10**6}, "problems": ["parity3"], "algorithms": [{"kind": "es"}]}
    experiment, driver = read_experiment(config), psutil.Process()
    with ExitStack() as stack:
        out = stack.enter_context(tempfile.TemporaryDirectory())
        stack.enter_context(connected(None, 2))
        scheduler._remote_task = replaying(experiment, 0.499 / runs_a_task)
        before, ended_before = time.process_time(), sum(driver.cpu_times()[2:4])
        with campaign_for(experiment, Options(out, mlflow=mlflow)) as campaign:
            campaign.request(experiment.cells()[0])
            while campaign.outstanding:
                campaign.step()
            campaign.ledger.flush()
            own = time.process_time() - before
        return own, sum(driver.cpu_times()[2:4]) - ended_before


if sys.argv[1] == "tasks":
    for size in (1, 20):
        own, _ = measure(3000 * size, size, "off")
        print(f"{size} runs a task: {3000 / own:,.0f} tasks and {3000 * size / own:,.0f} runs a second")
else:
    runs, mlflow = int(sys.argv[1]), (sys.argv[2:] or [None])[0]
    own, mirror = measure(runs, 200, mlflow)
    peaks = [resource.getrusage(who).ru_maxrss / 2**10 for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    print(f"{runs:,} runs, 200 a task: the driver takes {runs / own:,.0f} a second, in {peaks[0]:.0f} MB")
    if mlflow is None:
        print(f"MLflow takes {runs / mirror:,.0f} a second, in at most {peaks[1]:.0f} MB")
