# $(MAKE) and + lines stay local and keep the jobserver; their neighbours do not
# ARGS:
# WANT: plain remote
# WANT: plus local
# WANT: sub remote jobserver
all:
	@echo plain $${JOBD_JOB:+remote}
	+@echo plus $${JOBD_JOB:-local}
	@cd . && $(MAKE) sub
sub:
	@echo sub $${JOBD_JOB:+remote} $(if $(findstring jobserver-auth,$(MAKEFLAGS)),jobserver)
