# make would remake jsh.mk by a rule that matches every name, as in Sphinx's makefile
# ARGS: html
# WANT: building html
Makefile: ;
%: force
	@echo building $@
force: ;
