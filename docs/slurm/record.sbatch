#!/bin/bash
# Records one shard per task of a job array. docs/recording.md shows how to
# submit it and merge the shards:
#
#   beliefscope fetch M [--backend transformers]      (on the login node)
#   sbatch --array=0-7 record.sbatch OUT EXPERIMENT --model M [more record flags]
#
#SBATCH --job-name=beliefscope
#SBATCH --output=beliefscope-%A-%a.log
#SBATCH --requeue
set -euo pipefail

out=$1
shift
# To run one task again, submit that task alone with SHARDS set to the array's size.
shards=${SHARDS:-$SLURM_ARRAY_TASK_COUNT}
# On nodes with no network, submit with HF_HUB_OFFLINE=1, so that nothing waits for one.
export GOMAXPROCS=${SLURM_CPUS_PER_TASK:-1}
exec "${BELIEFSCOPE:-beliefscope}" record "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --out "$out/shard-$SLURM_ARRAY_TASK_ID"
