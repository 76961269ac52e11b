# A cluster on AWS: a small head that only drives, and spot workers that come and go with the pending work.
# It needs `pip install boto3` and your AWS credentials; docs/clusters.md has the commands.
cluster_name: cgplab
max_workers: 16
upscaling_speed: 2.0
idle_timeout_minutes: 3
provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false  # Spot machines cannot be stopped.
auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}
    node_config:
      InstanceType: m6i.xlarge
      # Put in the id of your region's Ubuntu 24.04. The head may not look it up, so it could start no worker by name:
      #   aws ssm get-parameter --region us-west-2 --query Parameter.Value --output text \
      #     --name /aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
      ImageId: &ubuntu UBUNTU_IMAGE_ID
      BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 100}}]
  spot:
    min_workers: 0
    max_workers: 16
    resources: {}
    node_config:
      InstanceType: c6i.8xlarge
      ImageId: *ubuntu
      InstanceMarketOptions: {MarketType: spot}
      BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 30}}]

# Paths are relative to where `ray up` is run: the project's folder.
file_mounts:
  ~/cgplab: .
rsync_exclude: [.git, .venv*, results, __pycache__, .*_cache, .env]

setup_commands:
  - cloud-init status --wait; sudo apt-get update && sudo apt-get install --yes python3-venv tmux
  - test -d ~/cgplab-venv || python3 -m venv ~/cgplab-venv
  - cd ~/cgplab && ~/cgplab-venv/bin/pip install --quiet --constraint constraints.txt '.[postgres]' boto3 -r deploy/requirements.txt
  - grep -q cgplab-venv ~/.bashrc || echo 'export PATH=~/cgplab-venv/bin:$PATH' >> ~/.bashrc
head_setup_commands: []
worker_setup_commands: []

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
