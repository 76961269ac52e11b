"""The process that starts Ray on this machine, and keeps it until its input closes.

Starting can hang or abort in ways that cannot be interrupted, so the driver does not do it itself. It joins this Ray
as it would a cluster.
"""

import json
import random
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ray._private.node import Node
from ray._private.parameter import RayParams
from ray._raylet import DASHBOARD_AGENT_LISTEN_PORT_NAME, persist_port  # type: ignore[attr-defined]

from cgplab.errors import gist

_AGENT_PORTS = ("metrics_agent_port", "metrics_export_port", "dashboard_agent_listen_port", "runtime_env_agent_port")
_PORTS = range(20_000, 32_000)  # Below those that the system hands out, so that none is taken before the agents start.


def _free_ports() -> Iterator[int]:
    ports = list(_PORTS)
    random.shuffle(ports)
    for port in ports:
        with suppress(OSError):
            socket.create_server(("127.0.0.1", port)).close()
            yield port


class _NodeWithFixedPorts(Node):  # type: ignore[misc, unused-ignore]
    """A raylet waits 15 s for its agents to name their ports, and on a busy machine it then aborts.

    So the ports are chosen beforehand. The raylet is told three of them, and reads the fourth from a file.
    """

    def start_raylet(self, *arguments: Any, **keywords: Any) -> None:
        port = self.dashboard_agent_listen_port
        persist_port(self.get_session_dir_path(), self.node_id, DASHBOARD_AGENT_LISTEN_PORT_NAME, port)
        super().start_raylet(*arguments, **keywords)


def _start(folder: str, cores: int) -> Node:
    """What `ray.init` does, but without the monitors, which have nothing to do here."""
    ports = dict(zip(_AGENT_PORTS, _free_ports(), strict=False))
    unused = {"include_dashboard": False, "include_log_monitor": False, "no_monitor": True}
    parameters = RayParams(num_cpus=cores, num_gpus=0, temp_dir=folder, **unused, **ports)
    return _NodeWithFixedPorts(parameters, head=True, ray_init_cluster=True)


def main(folder: str, workers: int) -> None:
    """Print one line of JSON, with Ray's address or an error."""
    try:
        node = _start(folder, workers)
    except Exception as error:
        print(json.dumps({"error": gist(error)}), flush=True)
        return
    print(json.dumps({"address": node.gcs_address}), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
