# one argument or variable over 128 KiB gives E2BIG
# ARGS:
# WANT: 10000 remote
D := 0 1 2 3 4 5 6 7 8 9
P := $(foreach a,$D,$(foreach b,$D,$(foreach c,$D,$(foreach d,$D,some/long/directory/file$a$b$c$d.o))))
all: $P
	@echo $(words $^) $${JOBD_JOB:+remote}
.PHONY: $P
