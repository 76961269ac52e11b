"""Ray's real autoscaler, with the provider that starts its "machines" as processes on one host."""

import json

import pytest

import cgplab
from commands import wait_until, write_config
from deploy.hosts import Host

pytestmark = pytest.mark.cluster

CLUSTER = {
    "cluster_name": "growing",
    "max_workers": 3,
    "provider": {
        "type": "fake_multinode",
        "use_node_id_as_ip": True,
        "disable_node_updaters": True,
        "disable_launch_config_check": True,
    },
    "head_node_type": "ray.head.default",
    "available_node_types": {
        "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
        "worker": {"resources": {"CPU": 1}, "node_config": {}, "min_workers": 0, "max_workers": 3},
    },
    "auth": {},
    "upscaling_speed": 1.0,
    "idle_timeout_minutes": 5,
    "docker": {},
    "file_mounts": {},
    "cluster_synced_files": [],
    **{f"{stage}_commands": [] for stage in ("initialization", "setup", "head_setup", "worker_setup")},
    **{f"{role}_start_ray_commands": [] for role in ("head", "worker")},
}
CORES = "python -c \"import ray; ray.init('auto'); print('cores', ray.cluster_resources().get('CPU', 0))\""


@pytest.fixture
def host(root_user, program, tmp_path):
    for name in ("ip", "unshare", "nsenter"):
        program(name)
    host = Host("head", tmp_path)
    try:
        host.run(f"ip address add {host.address}/32 dev lo")
        yield host
    finally:
        host.close()


def test_waiting_runs_grow_a_cluster_from_no_core_to_its_limit(host):
    (host.home / "ray_bootstrap_config.yaml").write_text(json.dumps(CLUSTER))
    write_config(host.home, seeds=12, problems=["multiply5"], budget={"seconds": 1.5})
    host.run("ray get-auth-token --generate")
    host.run(
        "RAY_FAKE_CLUSTER=1 RAY_enable_autoscaler_v2=0 AUTOSCALER_UPDATE_INTERVAL_S=1 ray start --head --num-cpus=0 "
        "--include-dashboard=false --autoscaling-config=ray_bootstrap_config.yaml >ray.log 2>&1"
    )
    assert "cores 0" in host.run(CORES)
    host.run("cgplab run trial.yaml --address auto --mlflow off")
    wait_until(lambda: "cores 3" in host.run(CORES), 60)  # The last machine may still be starting.
    assert len(cgplab.load(host.home / "results" / "trial")) == 12
