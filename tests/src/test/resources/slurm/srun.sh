#!/bin/sh
# srun outside a job.
# shellcheck disable=SC2016,SC1091 # The jobs expand their own variables.
. "${0%/*}/common"

show='echo $SLURM_PROCID/$SLURM_NTASKS $SLURMD_NODENAME $SLURM_JOB_NODELIST $SLURM_JOB_NAME'
srun -w node2 sh -c "$show"
srun -N 2 -l sh -c "$show" | sort
srun -N 2 --ntasks-per-node 2 -J named sh -c "$show" | sort
echo input | srun tr i I
srun -o redirected echo text
status srun sh -c 'exit 9'
status srun sh -c 'kill -TERM $$'
status srun
