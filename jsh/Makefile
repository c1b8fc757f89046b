# Builds the launcher and installs it under each of its names. Maven runs this when it packages.
include src/main/c/flags.mk

SOURCES := $(wildcard src/main/c/*.c)

install: $(BUILD)/launcher
	install -D $< $(DIST)/bin/jsh
	ln -sf jsh $(DIST)/bin/jobctl

# make starts the launcher for every line, and a static program starts in about half the time.
$(BUILD)/launcher: $(wildcard src/main/c/*) Makefile
	mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -static -s -o $@ $(SOURCES) 2>/dev/null || $(CC) $(CFLAGS) -o $@ $(SOURCES)

.PHONY: install
