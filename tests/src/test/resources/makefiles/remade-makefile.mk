# make executes itself again after it has made an included file
# ARGS:
# WANT: made remote, all remote
all:
	@echo $(MADE), all $${JOBD_JOB:+remote}
include made.mk
made.mk:
	@echo MADE = made $${JOBD_JOB:+remote} >$@
