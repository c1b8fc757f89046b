# Only make itself can run a line of over 128 KiB, which it does for a local target
# ARGS:
# WANT: done
all: JSH_TYPE = local
all:
	@rm -f $(addprefix some/long/directory/file,$(shell seq 7000))
	@echo done
