# 4.4.1 in pipe mode opens the fds for a + that comes out of a variable, yet appends --jobserver-auth=-2,-2
# ARGS:
# WANT: sub remote jobserver
run = +$(MAKE) $1
all:
	@$(call run,sub)
sub:
	@echo sub $${JOBD_JOB:+remote} $(if $(filter -j1,$(MAKEFLAGS)),serial,jobserver)
