# Installs what make needs beside jsh. Maven runs this when it packages.
install:
	mkdir -p $(DIST)/libexec
	ln -sf ../bin/jsh $(DIST)/libexec/sh

.PHONY: install
