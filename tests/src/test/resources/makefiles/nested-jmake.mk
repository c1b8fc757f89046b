# A jmake inside a recipe lends its slot, so even two on a host with two slots spread their work
# ARGS:
# WANT: inner remote
# WANT: inner remote
all: one two
one two:
	@jmake -s inner
inner:
	@echo inner $${JOBD_JOB:+remote}
