#!/bin/sh
# srun inside a job.
# shellcheck disable=SC2016,SC1091 # The jobs expand their own variables.
. "${0%/*}/common"

script job <<'END'
show='echo $SLURM_PROCID/$SLURM_NTASKS $SLURM_LOCALID $SLURM_NODEID/$SLURM_NNODES $SLURMD_NODENAME'
step() {
    echo "srun $*"
    srun "$@" sh -c "$show" | sort
}
step
step -n 2
step -n 3
step -N 1 -n 1 -w node2
step -N 1 -n 2
step -n 2 --ntasks-per-node 1
step -m cyclic
step -l -n 2
srun -n 1 printenv SLURM_STEP_ID
echo input | srun -n 2 cat
srun -o task.%t printenv SLURM_PROCID
srun sh -c 'exit $SLURM_PROCID'
echo "the worst: $?"
srun -n 5 true
echo "too many: $?"
srun -n 1 no-such-program || echo "not found"

# These can only end if they run at the same time.
for n in 1 2 3 4; do
    srun -N 1 -n 1 --exact sh -c 'echo >>met; until [ $(wc -l <met) = 4 ]; do sleep 0.05; done' &
done
wait
END
run -N 2 --ntasks-per-node 2 -o out -e /dev/null job
run -w node1 -o alone -e /dev/null --wrap 'srun printenv SLURM_NTASKS'
