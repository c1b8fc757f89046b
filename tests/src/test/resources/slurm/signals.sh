#!/bin/sh
# Which of a job's processes a signal reaches.
# shellcheck disable=SC2016,SC1091 # The jobs expand their own variables.
. "${0%/*}/common"

script task <<'END'
trap 'echo "task $SLURM_PROCID got USR1"; exit 0' USR1
touch "ready.$SLURM_JOB_NAME.$SLURM_PROCID"
while :; do sleep 0.05; done
END
script plain <<'END'
srun sh task
echo "srun: $?"
END
script forwarding <<'END'
trap 'echo the script got USR1; kill -USR1 $!' USR1
srun sh task &
wait
wait $!
echo "srun: $?"
END
plain=$(submit -N 2 -o plain.log -e /dev/null plain)
forwarding=$(submit -N 2 -o forwarding.log -e /dev/null forwarding)
for name in plain.0 plain.1 forwarding.0 forwarding.1; do await test -e "ready.$name"; done
scancel -s USR1 "$plain"
scancel -s USR1 --batch "$forwarding"
ended "$plain" "$forwarding"
for log in *.log; do sort -o "$log" "$log"; done
