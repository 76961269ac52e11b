# A cluster of machines that you reach over SSH. Each needs venv, rsync, tmux and the same Python, 3.11 or later;
# only the last part of its version may differ.
# Edit the addresses, the user and the key; docs/clusters.md has the commands.
cluster_name: cgplab
provider:
  type: local
  head_ip: HEAD_ADDRESS
  worker_ips: [WORKER_ADDRESS_1, WORKER_ADDRESS_2]
auth:
  ssh_user: USER
  ssh_private_key: ~/.ssh/cgplab  # It is copied to the head, which logs in to the workers: make one for this alone.

# Paths are relative to where `ray up` is run: the project's folder.
file_mounts:
  ~/cgplab: .
rsync_exclude: [.git, .venv*, results, __pycache__, .*_cache, .env]

setup_commands:
  - test -d ~/cgplab-venv || python3 -m venv ~/cgplab-venv
  - cd ~/cgplab && ~/cgplab-venv/bin/pip install --quiet --constraint constraints.txt '.[postgres]' -r deploy/requirements.txt
  - grep -q cgplab-venv ~/.bashrc || echo 'export PATH=~/cgplab-venv/bin:$PATH' >> ~/.bashrc

# restart.py ends the Ray of an earlier `ray up`, so that the workers get the new files, and no one else's Ray.
# The first version of Ray's autoscaler is chosen because it sets up SSH machines, and updates running workers.
head_start_ray_commands:
  - >-
    RAY_enable_autoscaler_v2=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/ RAY_raylet_start_wait_time_s=120
    python ~/cgplab/deploy/restart.py
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - >-
    RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL=minor RAY_raylet_start_wait_time_s=120
    python ~/cgplab/deploy/restart.py
    ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
