#!/bin/bash
# Records one shard per task of a job array. docs/recording.md shows how to
# submit it and merge the shards:
#
#   beliefscope fetch M [--backend transformers]      (on the login node)
#   sbatch --array=0-7 record.sbatch OUT EXPERIMENT --model M [more record flags]
#
# Flags given to sbatch win over these.
#SBATCH --job-name=beliefscope
#SBATCH --cpus-per-task=4
#SBATCH --output=beliefscope-%A-%a.log
#SBATCH --open-mode=append
#SBATCH --requeue
set -euo pipefail

out=$1
shift
# To run one task again, submit that task alone with SHARDS set to the array's size.
shards=${SHARDS:-$SLURM_ARRAY_TASK_COUNT}
# On nodes with no network, submit with HF_HUB_OFFLINE=1, so that nothing waits for one.
# Go and PyTorch each take a thread for every processor that the job was given.
threads=${SLURM_CPUS_PER_TASK:-$SLURM_CPUS_ON_NODE}
export GOMAXPROCS=$threads OMP_NUM_THREADS=$threads
exec "${BELIEFSCOPE:-beliefscope}" record "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --out "$out/shard-$SLURM_ARRAY_TASK_ID"
