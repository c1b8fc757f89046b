#!/bin/sh
# The formats of squeue and sinfo.
# shellcheck disable=SC2016,SC1091 # The jobs expand their own variables.
. "${0%/*}/common"

sinfo
sinfo -N
sinfo -s
sinfo -h -o '%P %a %D %c %C %t %N'
sinfo -h -N -O nodelist:8,cpus:.4,statelong

running=$(submit -w node1 -c 2 -t 5 -J running -o /dev/null --wrap 'sleep 100')
array=$(submit -H -a 1-5,9%2 -J a-rather-long-name -o /dev/null --wrap true)
await shows "$running" %T RUNNING
squeue -n running | sed 's/ [0-9]:[0-9][0-9] / 0:00 /'
squeue -h -S i -o '%i %.8j %R'
squeue -h -r -t PD -o '%i %F %K'
squeue -h --me -n running -o '%.10j|%10u|%.3t|%3D|%C|%N|%l|%R'
squeue -j "$running" -O name:12,state:.9,numcpus,nodelist
squeue -h -w node2
squeue -h -u nobody
field "$running" JobName JobState TimeLimit NodeList NumNodes NumCPUs
sinfo
sinfo -h -t idle -o %n
scontrol show hostnames 'n[08-10],other'
scontrol show hostlist n1,n2,n3,n7
scancel "$running" "$array"
ended "$running"
