# a serial make has no jobserver fds: only the text reveals recursion
# ARGS: -j1
# WANT: make local
# WANT: sub remote
all:
	@echo make $${JOBD_JOB:-local}; $(MAKE) sub
sub:
	@echo sub $${JOBD_JOB:+remote}
