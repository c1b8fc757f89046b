# the makefile's bash and its flags must both survive
# ARGS:
# WANT: bash remote
# WANT: pipefail
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
all:
	@[[ a == a ]] && echo bash $${JOBD_JOB:+remote}
	@false | true || echo pipefail
