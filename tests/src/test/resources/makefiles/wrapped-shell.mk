# The trampoline would run a wrapper twice, so such a shell stays here
# ARGS:
# WANT: here
SHELL = flock -n lock /bin/sh
all:
	@echo $${JOBD_JOB:-here}
