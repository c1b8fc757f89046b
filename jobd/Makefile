# Builds the spawner and installs the daemon. Maven runs this when it packages.
SHARED := ../jsh/src/main/c
include $(SHARED)/flags.mk

SOURCES := $(wildcard src/main/c/*.c) $(addprefix $(SHARED)/,directory.c frame.c program.c)

install: $(BUILD)/jobd-spawn
	install -D $< $(DIST)/libexec/jobd-spawn
	install -D src/main/sh/jobd-java $(DIST)/libexec/jobd-java
	install -D src/main/sh/jobd $(DIST)/bin/jobd
	install -D -m 644 -t $(DIST)/lib target/jobd.jar target/lib/*.jar

$(BUILD)/jobd-spawn: $(wildcard src/main/c/* $(SHARED)/*) Makefile
	mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -I$(SHARED) -Wl,-z,now -o $@ $(SOURCES)

.PHONY: install
