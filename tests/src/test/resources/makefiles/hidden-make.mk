# an unmarked make runs remotely: no jobserver or -O mutex there, and it must not queue again
# ARGS: -O 'V=a -j9 b'
# WANT: inner V=a -j9 b flags=
all:
	@m=mak; $${m}e inner
inner:
	@echo inner V=$V flags=$(filter -j% --jobserver% --sync-mutex%,$(MFLAGS))
