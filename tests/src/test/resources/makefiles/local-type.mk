# a target can ask to stay on this host
# ARGS:
# WANT: local
# WANT: remote
all: here
	@echo $${JOBD_JOB:+remote}
here: JSH_TYPE = local
here:
	@echo $${JOBD_JOB:-local}
