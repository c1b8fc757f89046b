# A makefile that asks to be built serially is
# ARGS:
# WANT: first
# WANT: second
MAKEFLAGS += -j1
all: first second
first:
	@sleep 0.2; echo $@
second:
	@echo $@
