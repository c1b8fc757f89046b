# SHELL = /bin/sh (CMake, automake, zlib, git) beats MAKEFILES/--eval/-f; must hold in sub-makes too
# ARGS:
# WANT: top remote
# WANT: sub remote
SHELL = /bin/sh
all:
	@echo top $${JOBD_JOB:+remote}
	@$(MAKE) sub
sub:
	@echo sub $${JOBD_JOB:+remote}
