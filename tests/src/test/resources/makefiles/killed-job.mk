# a job killed by a signal: exit 128+N leaves the half-written target, dying by the signal does not
# ARGS:
# WANT: deleted
all:
	@rm -f out; $(MAKE) out 2>/dev/null; test -e out && echo kept || echo deleted
out:
	@echo half >$@; kill -KILL $$$$
