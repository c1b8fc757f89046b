#!/bin/sh
# Slurm's variables, for each shape of job.
# shellcheck disable=SC2016,SC1091 # The jobs expand their own variables.
. "${0%/*}/common"

script job <<'END'
for name in JOB_ID JOBID JOB_NAME JOB_USER JOB_UID JOB_PARTITION CLUSTER_NAME NTASKS NPROCS \
    CPUS_PER_TASK CPUS_ON_NODE NTASKS_PER_NODE TASKS_PER_NODE JOB_CPUS_PER_NODE JOB_NODELIST \
    NODELIST JOB_NUM_NODES NNODES MEM_PER_NODE MEM_PER_CPU PROCID LOCALID NODEID RESTART_COUNT \
    ARRAY_JOB_ID ARRAY_TASK_ID ARRAY_TASK_COUNT ARRAY_TASK_MIN ARRAY_TASK_MAX ARRAY_TASK_STEP; do
    echo "$name=$(printenv "SLURM_$name" || echo unset)"
done
echo "$SLURMD_NODENAME $((SLURM_JOB_ID + 1 - SLURM_JOB_ID))"
[ "$SLURM_SUBMIT_DIR" = "$PWD" ] && scontrol show hostnames
END
ended "$(submit -w node1 -o plain job)" \
    "$(submit -w node2 -J 'two words' -c 2 --mem 20M -o threads job)" \
    "$(submit -w node1 -n 3 --mem-per-cpu 10M -o tasks job)" \
    "$(submit -w node2 -a 2-8:3 -o array.%a job)"
run -N 2 -o nodes job
run -N 2 --ntasks-per-node 2 -c 2 -o full job
