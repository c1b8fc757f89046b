# A target's name is never pasted into a command, and jsh.mk's variables never reach the job
# ARGS:
# WANT: p&q remote 0
all: p&q
p&q:
	@echo '$@' $${JOBD_JOB:+remote} $$(env | grep -cE '^(JSH_(TARGET|PREREQS|KIND|MAKE|BUILD)|MAKEFILES)=')
