# With no jobserver, only the makefile tells which lines are marked with +
# ARGS: -j1
# WANT: marked local
# WANT: plain remote
# WANT: also local
word = marked
all: first second
first:
	+@echo $(word) \
	  $${JOBD_JOB:-local} | sort
	@echo plain $${JOBD_JOB:+remote} | sort
second: ; @+echo also $${JOBD_JOB:-local}
