# The hook must raise no warning of its own, and must survive a makefile that sets GPATH
# ARGS: --warn-undefined-variables -rR
# WANT: here remote
GNUMAKEFLAGS =
GPATH = .
P := $(shell echo $${JOBD_JOB:-here})
all:
	@echo $(P) $${JOBD_JOB:+remote}
