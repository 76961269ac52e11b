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
      ImageId: &ubuntu resolve:ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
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
rsync_exclude: [.git, .venv, results, __pycache__, .*_cache, .env]

setup_commands:
  - cloud-init status --wait; sudo apt-get update && sudo apt-get install --yes python3-venv tmux
  - test -d ~/cgplab-venv || python3 -m venv ~/cgplab-venv
  - cd ~/cgplab && ~/cgplab-venv/bin/pip install --quiet --constraint constraints.txt '.[postgres]' boto3
  - grep -q cgplab-venv ~/.bashrc || echo 'export PATH=~/cgplab-venv/bin:$PATH' >> ~/.bashrc
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - >-
    pgrep -x raylet || RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - pgrep -x raylet || ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
