#!/bin/sh
# Which of the submitter's variables a job gets.
# shellcheck disable=SC2016,SC1091 # The jobs expand their own variables.
. "${0%/*}/common"

export ONE=1 TWO='a b'
line='echo "${ONE-unset} ${TWO-unset} ${THREE-unset} ${SLURM_JOB_ID:+in a job}"'
ended "$(submit -o default --wrap "$line")" \
    "$(submit -o none --export=NONE --wrap "$line")" \
    "$(submit -o named --export=TWO --wrap "$line")" \
    "$(submit -o given --export=THREE=3 --wrap "$line")" \
    "$(submit -o added --export=ALL,THREE=3 --wrap "$line")"
