# Exporting everything must not hand a sub-make a second trampoline
# ARGS:
# WANT: sub remote
export
all:
	@$(MAKE) sub
sub:
	@echo sub $${JOBD_JOB:+remote}
