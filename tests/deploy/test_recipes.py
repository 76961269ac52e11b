"""What can be checked of the recipes that cannot be run without a cloud, Kubernetes, Docker or Slurm."""

import json
import subprocess
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest

from cgplab.experiment.document import read_document

DEPLOY = Path(__file__).parents[2] / "deploy"


@pytest.mark.parametrize("name", ["ssh.yaml", "aws.yaml"])
def test_cluster_files_match_rays_schema_and_never_stop_other_peoples_ray(name):
    cluster = read_document(DEPLOY / name)
    jsonschema.validate(cluster, json.loads((files("ray") / "autoscaler" / "ray-schema.json").read_text()))
    assert "ray stop" not in str(cluster["head_start_ray_commands"] + cluster["worker_start_ray_commands"])


def test_services_listen_on_loopback_and_have_no_default_password():
    for service in read_document(DEPLOY / "compose.yaml")["services"].values():
        assert all(port.startswith("127.0.0.1:") for port in service["ports"])
        [password] = [value for name, value in service["environment"].items() if "PASSWORD" in name]
        assert password.startswith("${POSTGRES_PASSWORD:?")


@pytest.mark.system
def test_the_slurm_script_passes_shellcheck(program):
    assert subprocess.run([program("shellcheck"), DEPLOY / "slurm.sh"]).returncode == 0
