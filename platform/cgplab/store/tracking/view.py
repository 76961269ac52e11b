"""The link to an experiment's runs in MLflow's UI.

The UI opens an experiment on a page of traces, of which cgplab has none, and its table of runs shows no metric until
one is chosen. A view, which is saved as a tag of the experiment, chooses the columns.
"""

import json
from typing import Any

_KEY = "cgplab"
_TAG = f"mlflow.sharedViewState.{_KEY}"
_METRICS = (
    *("solved", "loss", "gates", "depth", "iterations", "evaluations", "seconds", "active_nodes"),
    *("test_r2", "test_score", "hypervolume", "qd_score"),
)
COLUMNS = [f"metrics.`{name}`" for name in _METRICS]
_VIEW = json.dumps({"selectedColumns": COLUMNS})

NEW_EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development", _TAG: _VIEW}
"""A table of runs, and the view. `cgplab ui` prints a link as soon as the experiment exists, so they come with it."""


def save_view(client: Any, experiment: Any) -> None:
    """For an experiment that was made without one, or with that of an earlier release."""
    if experiment.tags.get(_TAG) != _VIEW:
        client.set_experiment_tag(experiment.experiment_id, _TAG, _VIEW)


def link_to_runs(server: str, experiment: Any, shows_metrics: bool) -> str:
    """A server that `shows_metrics` needs no view.

    Without the workflow's type, the page starts again once it learns the experiment's kind, and loses the view.
    """
    view = f"&viewStateShareKey={_KEY}" if _TAG in experiment.tags and not shows_metrics else ""
    return f"{server.rstrip('/')}/#/experiments/{experiment.experiment_id}/runs?workflowType=machine_learning{view}"
