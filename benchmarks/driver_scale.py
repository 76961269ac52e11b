"""What one driver can sustain.

A small machine has too few workers to load a driver, so its Ray tasks here make no runs: they return copies of 500
real records under new seeds. All else is the real driver. Its limit is taken from the processor time that it spends,
all threads counted, and MLflow's from that of the mirroring process.
"""

import argparse
import resource
import tempfile
import time
from contextlib import ExitStack

import numpy as np
import psutil
import pyarrow as pa
import ray

from cgplab.execution import ray_executor
from cgplab.execution.campaign import Options, campaign_for
from cgplab.execution.cluster import connected
from cgplab.execution.timeouts import Timeouts
from cgplab.execution.worker import Job, Result, Work, advance
from cgplab.experiment.experiment import read_experiment


def replaying(experiment, seconds):
    """A task that reports each run as having taken this long, which decides how many the next task gets."""
    [cell], [problem] = experiment.cells(), experiment.problems
    real_work = Work([Job(cell, seed) for seed in range(500)], (), 600, Timeouts())
    real = ray.put(advance(real_work, {problem.hash: problem.task}, blame=print).runs)

    def task(core, driver, number, shared, needs, work):
        seeds = [job.seed for job in ray.cloudpickle.loads(work).jobs]
        runs = ray.get(real).take(np.array(seeds) % 500)
        new = {"run_id": cell.run_ids(seeds), "seed": seeds, "started": [int(1000 * time.time())] * len(seeds)}
        runs = pa.table({name: new.get(name, runs[name]) for name in runs.column_names}, runs.schema)
        return Result(list(range(len(seeds))), runs, seconds=dict.fromkeys(range(len(seeds)), seconds))

    return lambda: ray.remote(task)


def measure(runs, runs_a_task, mlflow):
    """Processor seconds of the driver and of the mirror, and the peak memory of each in MB."""
    config = {"seeds": runs, "budget": {"iterations": 10**6}, "problems": ["parity3"], "algorithms": [{"kind": "es"}]}
    experiment, driver = read_experiment(config), psutil.Process()
    with ExitStack() as stack:
        out = stack.enter_context(tempfile.TemporaryDirectory())
        stack.enter_context(connected(None, 2))
        ray_executor._remote_task = replaying(experiment, 0.499 / runs_a_task)
        before, ended_before = time.process_time(), sum(driver.cpu_times()[2:4])
        with campaign_for(experiment, Options(out, mlflow=mlflow)) as campaign:
            campaign.request(experiment.cells()[0])
            while campaign.outstanding:
                campaign.step()
            campaign.ledger.flush()
            own = time.process_time() - before
        peaks = [resource.getrusage(who).ru_maxrss / 2**10 for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
        return own, sum(driver.cpu_times()[2:4]) - ended_before, *peaks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=int, default=100_000, help="the number of runs (default: 100000)")
    parser.add_argument("--runs-a-task", type=int, default=200, help="how many share a Ray task (default: 200)")
    parser.add_argument("--no-mlflow", action="store_true", help="store the runs in Parquet alone")
    asked = parser.parse_args()
    own, mirror, own_memory, mirror_memory = measure(asked.runs, asked.runs_a_task, "off" if asked.no_mlflow else None)
    print(f"{asked.runs:,} runs, {asked.runs_a_task} a task")
    print(f"The driver takes {asked.runs / own:,.0f} runs a second, in {own_memory:.0f} MB")
    if not asked.no_mlflow:
        print(f"MLflow takes {asked.runs / mirror:,.0f} runs a second, in at most {mirror_memory:.0f} MB")


if __name__ == "__main__":
    main()
