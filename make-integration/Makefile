# Installs jmake and its helper files beside jsh. Maven runs this makefile in its package phase.
install:
	install -D jmake $(DIST)/bin/jmake
	install -D -m 644 -t $(DIST)/libexec jsh.mk jsh-tramp
	for name in jsh-build jsh-recipe sh; do ln -sf ../bin/jsh $(DIST)/libexec/$$name; done

.PHONY: install
