# A sub-make that is given MAKEFILES of its own would no longer read jsh.mk
# ARGS:
# WANT: extra remote
# WANT: extra remote
# WANT: extra remote
# WANT: extra remote
all: export MAKEFILES = extra.mk
all:
	@echo word = extra >extra.mk
	@$(MAKE) sub
	@MAKEFILES=extra.mk $(MAKE) sub
	@MAKEFILES="$$MAKEFILES" $(MAKE) sub
	@$(MAKE) MAKEFILES=extra.mk sub
sub:
	@echo $(word) $${JOBD_JOB:+remote}
