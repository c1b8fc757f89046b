#!/bin/sh
# The statuses of jobs, and of commands that are given something wrong.
# shellcheck disable=SC2016,SC1091 # The jobs expand their own variables.
. "${0%/*}/common"

failed=$(submit -o /dev/null --wrap 'exit 3')
killed=$(submit -o /dev/null --wrap 'kill -KILL $$')
passed=$(submit -o /dev/null --wrap true)
for id in "$failed" "$killed" "$passed"; do
    ended "$id"
    field "$id" JobState ExitCode
    squeue -h -t all -j "$id" -o '%i %t %T'
done
status sbatch -Q --wait -o /dev/null --wrap 'exit 7'

echo true >no-interpreter
status sbatch no-interpreter
status sbatch missing
status sbatch --wrap true extra
status sbatch --no-such-option --wrap true
status sbatch -t soon --wrap true
status sbatch -w node9 --wrap true
status squeue -j 99999
status squeue -t SLEEPING
status scontrol show job 99999
status scancel 99999
status scancel nonsense
status scancel
