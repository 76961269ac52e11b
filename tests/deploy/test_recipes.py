"""What can be checked of the recipes that cannot be run without a cloud, Kubernetes or Docker."""

import json
import os
import re
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import jsonschema
import psutil
import pytest

from cgplab.experiment.document import read_document
from cgplab.experiment.imports import chosen_modules
from commands import alive

DEPLOY = Path(__file__).parents[2] / "deploy"


@pytest.mark.parametrize("name", ["ssh.yaml", "aws.yaml"])
def test_cluster_files_match_rays_schema_and_never_stop_other_peoples_ray(name):
    cluster = read_document(DEPLOY / name)
    jsonschema.validate(cluster, json.loads((files("ray") / "autoscaler" / "ray-schema.json").read_text()))
    assert "ray stop" not in str(cluster["head_start_ray_commands"] + cluster["worker_start_ray_commands"])


def test_aws_starts_ray_by_the_commands_that_are_tested_over_ssh_and_names_no_image_that_the_head_cannot_look_up():
    aws, ssh = (read_document(DEPLOY / name) for name in ("aws.yaml", "ssh.yaml"))
    assert all(aws[key] == ssh[key] for key in ("head_start_ray_commands", "worker_start_ray_commands"))
    assert "resolve:ssm" not in str(aws)


def test_kuberay_hands_out_a_token_for_the_version_of_ray_that_is_installed():
    cluster = read_document(DEPLOY / "kuberay-job.yaml")["spec"]["rayClusterSpec"]
    assert cluster["authOptions"] == {"mode": "token"}
    assert f"ray=={cluster['rayVersion']}" in (DEPLOY.parent / "constraints.txt").read_text().split()


def test_restart_tries_again_and_ends_what_it_started_before_and_nothing_else(tmp_path):
    def restart(*command):
        script = [sys.executable, DEPLOY / "restart.py", *command]
        subprocess.run(script, cwd=tmp_path, env=os.environ | {"HOME": str(tmp_path)}, check=True)

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        restart("sh", "-c", "mkdir failed-once && exit 1; sleep 600 & echo $! >pid")
        daemon = psutil.Process(int((tmp_path / "pid").read_text()))
        assert alive([daemon])
        restart()
        assert not alive([daemon])
        assert bystander.poll() is None


def test_services_listen_on_loopback_and_have_no_default_password():
    for service in read_document(DEPLOY / "compose.yaml")["services"].values():
        assert all(port.startswith("127.0.0.1:") for port in service["ports"])
        [password] = [value for name, value in service["environment"].items() if "PASSWORD" in name]
        assert password.startswith("${POSTGRES_PASSWORD:?")


@pytest.mark.system
def test_the_slurm_script_passes_shellcheck(program):
    assert subprocess.run([program("shellcheck"), DEPLOY / "slurm.sh"]).returncode == 0


def test_every_recipe_installs_the_packages_of_the_shipped_configs():
    listed = {line.split()[0] for line in (DEPLOY / "requirements.txt").read_text().splitlines()}
    configs = [read_document(path) for path in DEPLOY.parent.glob("configs/*.yaml")]
    needed = {module.partition(".")[0] for config in configs for module in chosen_modules(config)}
    assert needed - {"sklearn"} | {"gymnasium"} <= listed
    for recipe in ("ssh.yaml", "aws.yaml", "Dockerfile"):
        assert re.search(r"pip install .* -r \S+/requirements.txt", (DEPLOY / recipe).read_text())
