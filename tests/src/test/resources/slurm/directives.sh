#!/bin/sh
# Which of the #SBATCH lines, the variables and the command line counts.
# shellcheck disable=SC2016,SC1091 # The jobs expand their own variables.
. "${0%/*}/common"

script job <<'END'
# A comment.

#SBATCH --job-name "in quotes" -c2   # another comment
#SBATCH --time=1-2:03 --mem=30
  #SBATCH -c 3
##SBATCH -c 4
true
#SBATCH -J late
END
for id in "$(submit -H job)" \
    "$(SBATCH_JOB_NAME=variable SBATCH_TIMELIMIT=90 submit -H job)" \
    "$(SBATCH_JOB_NAME=variable submit -H --job option -t 1:30 job)" \
    "$(submit -H --wrap true)" \
    "$(submit -H <job)"; do
    squeue -h -j "$id" -o '%j|%C|%l|%m'
    scancel "$id"
done
sbatch -H -J said --wrap true
scancel -n said
