#!/usr/bin/env bash
# From the project's folder, on a disk that all nodes share, after `make install`:
#   sbatch deploy/slurm.sh run configs/X.yaml
# Requeued, after preemption or near its time limit, it goes on from the stored runs and checkpoints.
#SBATCH --job-name=cgplab
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --mem=32G
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120
set -euo pipefail

export PATH=$PWD/.venv/bin:$PATH
export RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN
export RAY_TMPDIR=/tmp/ray-$SLURM_JOB_ID # Short, since it becomes part of sockets' names.
# SQLite is unsafe on a network disk. Tuning uses a journal file, and MLflow is filled later, by `cgplab sync`.
export CGPLAB_STORAGE=${CGPLAB_STORAGE:-$PWD/results/optuna.journal} MLFLOW_TRACKING_URI=${MLFLOW_TRACKING_URI:-off}

mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
port=$((20000 + SLURM_JOB_ID % 10000))
export RAY_ADDRESS=${nodes[0]}:$port

# Untold, Ray takes the whole node. Slurm ends these steps with the job, so nothing needs `ray stop`.
start_ray() {
    srun --nodes=1 --ntasks=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" --nodelist="$1" \
        ray start --block --num-cpus="$SLURM_CPUS_PER_TASK" --num-gpus=0 \
        --memory=$((SLURM_MEM_PER_NODE * 2 ** 20 * 7 / 10)) --object-store-memory=$((SLURM_MEM_PER_NODE * 2 ** 20 / 10)) \
        "${@:2}" &
}
start_ray "${nodes[0]}" --head --port="$port" --include-dashboard=false
for _ in {1..60}; do
    ray health-check --address="$RAY_ADDRESS" >/dev/null 2>&1 && break
    sleep 2
done
for node in "${nodes[@]:1}"; do
    start_ray "$node" --address="$RAY_ADDRESS"
done

cgplab "$@" &
driver=$!
trap 'kill -TERM "$driver"; wait "$driver" || scontrol requeue "$SLURM_JOB_ID"; exit' USR1
trap 'kill -TERM "$driver"; wait "$driver"; exit' TERM
wait "$driver"
