# Builds the launcher and installs it under each of its names. Maven runs this when it packages.
include src/main/c/flags.mk

SOURCES := $(wildcard src/main/c/*.c src/main/c/common/*.c)

install: $(BUILD)/launcher
	install -D $< $(DIST)/bin/jsh
	ln -sf jsh $(DIST)/bin/jobctl

# make starts the launcher for every line, and a static program starts in about half the time.
# Write-protecting its relocations would add a twentieth to that.
$(BUILD)/launcher: $(wildcard src/main/c/* src/main/c/common/*) Makefile
	mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -Isrc/main/c/common -static -s -Wl,-z,norelro -o $@ $(SOURCES) 2>/dev/null || \
	  $(CC) $(CFLAGS) -Isrc/main/c/common -o $@ $(SOURCES)

.PHONY: install
