#!/bin/sh
# Where a job reads and writes, and how its script gets to sbatch.
# shellcheck disable=SC2016,SC1091 # The jobs expand their own variables.
. "${0%/*}/common"

script job <<'END'
echo "out $# $*"
echo err >&2
END
mkdir sub
echo old | tee truncated appended >input
ended "$(submit job one 'two three')" \
    "$(submit -a 1,3 job)" \
    "$(submit -o separate.out -e separate.err job)" \
    "$(submit -J name -o %x.%u.%j.%% job)" \
    "$(submit -a 7 -o padded.%3a job)" \
    "$(submit -o truncated job)" \
    "$(submit -o appended --open-mode=append job)" \
    "$(submit -D sub -o inside --wrap 'basename "$PWD"')" \
    "$(submit -i input -o copied --wrap cat)" \
    "$(submit -o stdin <job)"

# The script is read at submission.
held=$(submit -H -o read-early job)
rm job
scontrol release "$held"
ended "$held"
