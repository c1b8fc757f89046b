#!/bin/sh
# Each kind of dependency.
# shellcheck disable=SC2016,SC1091 # The jobs expand their own variables.
. "${0%/*}/common"

wait='until [ -e go ]; do sleep 0.05; done'
good=$(submit -o /dev/null --wrap "$wait; touch good")
bad=$(submit -o /dev/null --wrap "$wait; touch bad; exit 1")
array=$(submit -o /dev/null -a 1-2 --wrap "$wait; touch array.\$SLURM_ARRAY_TASK_ID")
first=$(submit -o /dev/null -J single --wrap "$wait; touch first")

started=$(submit -o after -d "after:$good" --wrap 'ls good')
ok=$(submit -o afterok -d "afterok:$good" --wrap 'ls good')
any=$(submit -o afterany -d "afterany:$good:$bad" --wrap 'ls good bad')
notok=$(submit -o afternotok -d "afternotok:$bad" --wrap 'ls bad')
both=$(submit -o both -d "afterok:$array,afternotok:$bad" --wrap 'ls array.* bad')
either=$(submit -o either -d "afterok:$bad?afterok:$good" --wrap 'ls good')
corr=$(submit -o aftercorr.%a -a 1-2 -d "aftercorr:$array" --wrap 'ls array.$SLURM_ARRAY_TASK_ID')
single=$(submit -o singleton -J single -d singleton --wrap 'ls first')
never=$(submit -o never -d "afterok:$bad" --wrap true)
killed=$(submit -o killed -d "afternotok:$good" --kill-on-invalid-dep=yes --wrap true)

ended "$started"
await shows "$ok" %r Dependency
squeue -h -j "$ok,$any" -S i -o '%i %T %r %E'
touch go
ended "$first" "$ok" "$any" "$notok" "$both" "$either" "$corr" "$single" "$killed"
await shows "$never" %r DependencyNeverSatisfied
squeue -h -o '%i %T %R %E'
field "$killed" JobState
scancel "$never"
