# Installs jmake and its helper files beside jsh. Maven runs this makefile in its package phase.
include ../jsh/src/main/c/flags.mk

install: $(BUILD)/jsh-ninja.so
	install -D jmake $(DIST)/bin/jmake
	install -D -m 644 -t $(DIST)/libexec jsh.mk jsh-tramp jsh-wait $<
	for name in jsh-build jsh-ninja jsh-recipe sh; do ln -sf ../bin/jsh $(DIST)/libexec/$$name; done

# A sanitizer cannot be loaded into a program that was built without it.
$(BUILD)/jsh-ninja.so: jsh-ninja.c Makefile
	mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -fno-sanitize=all -shared -fPIC -s -o $@ $< -ldl

.PHONY: install
