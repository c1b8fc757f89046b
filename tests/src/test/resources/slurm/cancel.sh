#!/bin/sh
# Cancelling, signalling and holding.
# shellcheck disable=SC2016,SC1091 # The jobs expand their own variables.
. "${0%/*}/common"

array=$(submit -a 1-3 -J array -o /dev/null --wrap 'touch began.$SLURM_ARRAY_TASK_ID; sleep 100')
for task in 1 2 3; do await test -e "began.$task"; done
scancel "${array}_2"
await is_gone "${array}_2"
squeue -h -S i -o '%i %T'

held=$(submit -H -a 1-6 -J held -o held.%a --wrap true)
scancel "${held}_[2-4]"
squeue -h -n held -o '%i %T %r'
scancel -t RUNNING -u "$(id -un)"
ended "$array"
scontrol release "$held"
ended "$held"

script trap <<'END'
trap 'echo got USR1; exit 0' USR1
touch ready
while :; do sleep 0.05; done
END
job=$(submit -o signalled trap)
await test -e ready
scancel -b -s USR1 "$job"
ended "$job"
field "$job" JobState

later=$(submit --begin now+1hour --wrap true)
await shows "$later" %r BeginTime
scontrol hold "$later"
squeue -h -o '%T'
scancel --me
ended "$later"
field "$later" JobState
