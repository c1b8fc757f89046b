# per-target shells; a non-Bourne shell cannot run the trampoline and stays local
# ARGS:
# WANT: bash remote
# WANT: perl
all: a b
a: SHELL = /usr/bin/env bash
a:
	@[[ a ]] && echo bash $${JOBD_JOB:+remote}
b: SHELL = perl
b: .SHELLFLAGS = -e
b: | a
	@print "perl\n"
