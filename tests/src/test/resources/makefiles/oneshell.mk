# .ONESHELL execs SHELL unsplit and strips inner @-+ only for known shell names
# ARGS:
# WANT: x=1 remote
.ONESHELL:
all:
	@x=1
	@echo x=$$x $${JOBD_JOB:+remote}
