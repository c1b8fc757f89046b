# $(shell) must stay local; inside a recipe it sees $@, in a sub-make it inherits the parent's variables
# ARGS:
# WANT: parse=local inrecipe=local remote
# WANT: parse=local inrecipe=local remote
P := $(shell echo $${JOBD_JOB:-local})
all: sub
	@$(MAKE) sub
sub:
	@echo parse=$(P) inrecipe=$(shell echo $${JOBD_JOB:-local}) $${JOBD_JOB:+remote}
