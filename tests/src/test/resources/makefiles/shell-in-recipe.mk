# $(SHELL) is used as a command, baked into #! lines and exported
# ARGS:
# WANT: #!/bin/sh
# WANT: ran
# WANT: /bin/sh
export SHELL = /bin/sh
all:
	@echo '#!$(SHELL)'
	@$(SHELL) -c 'echo ran'
	@echo "$$SHELL"
