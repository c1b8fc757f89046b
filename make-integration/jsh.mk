# Sends every recipe line through jsh. jmake has make read this file before any makefile. SHELL is
# left alone: once make has read all makefiles, the trampoline script jsh-tramp is put in front of
# .SHELLFLAGS. If that fails to take effect, the build merely runs on this host.

jsh.self := $(lastword $(MAKEFILE_LIST))
MAKEFILE_LIST := $(filter-out $(jsh.self),$(MAKEFILE_LIST))

# make tries to remake every makefile, and would use a catch-all rule for this file.
jsh.seen ?=
ifeq ($(filter $(jsh.self),$(jsh.seen)),)
jsh.seen += $(jsh.self)
unexport jsh.seen
$(jsh.self): ;
endif

# A make that runs inside a job runs its recipes itself, on that job's host.
ifeq ($(origin JOBD_JOB)$(origin jsh.tramp),undefinedundefined)
jsh.tramp := $(abspath $(dir $(jsh.self)))/jsh-tramp
jsh.in-recipe = $(filter automatic,$(origin @))

# These values reach jsh in the environment, because on a command line a target named p&q would
# run q. jsh removes the variables before it runs the recipe.
JSH_TYPE ?=
override JSH_TARGET = $(if $(jsh.in-recipe),$@)
override JSH_PREREQS = $(if $(jsh.in-recipe),$(wordlist 1,100,$^ $|))
override JSH_FOLDERS = $(if $(jsh.in-recipe),$(wordlist 1,500,$(sort $(dir $^ $|))))
override JSH_KIND = $(JSH_TYPE)
override JSH_MAKE = $(MAKE)
override JSH_FIFO := $(filter jobserver-fifo,$(.FEATURES))
export JSH_TARGET JSH_PREREQS JSH_FOLDERS JSH_KIND JSH_MAKE JSH_FIFO

# Only a Bourne shell can run the trampoline, and a wrapper such as flock must not be run twice.
# A target of type local bypasses jsh, so that make can run a very long line without a shell.
jsh.shell = $(notdir $(firstword $(filter-out env %/env,$(SHELL))))
jsh.wanted = $(and $(jsh.in-recipe),$(filter sh dash bash ash ksh zsh,$(jsh.shell)),$(filter-out local,$(or $(JSH_TYPE),guess)))
jsh.prefix = $(if $(jsh.wanted),$(jsh.tramp) $(SHELL) ,$(if $(and $(jsh.in-recipe),$(JSH_IN_PLACE)),$(jsh.wait)))

# Where jmake has raised -j, a line that bypasses jsh waits until few others run. That costs a
# shell, so it begins only once this make has started as many such lines as may run together.
JSH_IN_PLACE ?=
jsh.bypassed :=
jsh.wait = $(if $(word $(JSH_IN_PLACE),$(jsh.bypassed)),$(jsh.sleep),$(eval jsh.bypassed += x))
jsh.sleep = $(foreach SHELL,/bin/sh,$(foreach .SHELLFLAGS,-c,$(shell /bin/sh $(dir $(jsh.tramp))jsh-wait $(JSH_IN_PLACE))))
unexport jsh.bypassed jsh.wait jsh.sleep
jsh.flags = $(if $(filter simple,$(flavor .SHELLFLAGS)),$(subst $$,$$$$,$(.SHELLFLAGS)),$(value .SHELLFLAGS))
jsh.hook = $(if $(findstring jsh.prefix,$(value .SHELLFLAGS)),,$(eval override .SHELLFLAGS = $$(jsh.prefix)$(jsh.flags)))

# make expands GPATH and .EXTRA_PREREQS once, after the last makefile, which triggers jsh.hook.
# Both are used in case a makefile overwrites one of them.
ifeq ($(origin GPATH),undefined)
GPATH = $(jsh.hook)
unexport GPATH
endif
.EXTRA_PREREQS += $(jsh.hook)
endif
