# a preloaded jsh.mk becomes the first word of MAKEFILE_LIST
# ARGS:
# WANT: Makefile remote
all:
	@echo $(firstword $(MAKEFILE_LIST)) $${JOBD_JOB:+remote}
