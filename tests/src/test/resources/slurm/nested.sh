#!/bin/sh
# A job that a job submits has its own id, and no array index.
# shellcheck disable=SC2016,SC1091 # The jobs expand their own variables.
. "${0%/*}/common"

script child <<'END'
echo "$SLURM_JOB_ID $SLURM_JOB_NAME"
END
run -a 5 -o parent --wrap 'echo $SLURM_JOB_ID; sbatch --parsable -o child.out child >child.id'
ended "$(cat child.id)"
