# Builds the C programs and installs the daemon. Maven runs this when it packages.
SHARED := ../jsh/src/main/c/common
include ../jsh/src/main/c/flags.mk

SPAWN_DIRS := src/main/c/root src/main/c/supervisor $(SHARED)
JAR := "$${JAVA_HOME:+$$JAVA_HOME/bin/}jar"
SQLITE := org/sqlite/native/Linux/$(shell uname -m)/libsqlitejdbc.so
JNA := com/sun/jna/linux-$(shell uname -m | sed 's/_/-/; s/^i.86$$/x86/; s/^armv.*/arm/')/libjnidispatch.so

install: $(BUILD)/jobd-spawn $(BUILD)/jobd-append $(BUILD)/jobd-view
	install -D -t $(DIST)/libexec $^
	install -D -t $(DIST)/libexec src/main/sh/jobd-*
	for name in jsh-rsh jsh-cc; do ln -sf ../bin/jsh $(DIST)/libexec/$$name; done
	mkdir -p $(DIST)/libexec/slurm
	for name in sbatch srun squeue sinfo scancel sacct scontrol; do ln -sf ../../bin/jsh $(DIST)/libexec/slurm/$$name; done
	for name in gcc g++ cc c++ clang clang++; do install -D src/main/sh/compiler $(DIST)/libexec/compilers/$$name; done
	install -D src/main/sh/jobd $(DIST)/bin/jobd
	install -D -m 644 -t $(DIST)/lib target/jobd.jar target/lib/*.jar
	ln -sf $(notdir $(wildcard target/lib/jsh-*.jar)) $(DIST)/lib/jsh.jar
	@# SQLite's own library, if its jar has one for this CPU; see Database.java.
	cd $(BUILD) && $(JAR) xf $(CURDIR)/target/lib/sqlite-jdbc-*.jar $(SQLITE)
	[ ! -f $(BUILD)/$(SQLITE) ] || install -m 644 $(BUILD)/$(SQLITE) $(DIST)/lib
	@# JNA's likewise; see jobd-java.
	cd $(BUILD) && $(JAR) xf $(CURDIR)/target/lib/jna-[0-9]*.jar $(JNA)
	install -m 644 $(BUILD)/$(JNA) $(DIST)/lib

$(BUILD)/jobd-spawn: $(wildcard $(SPAWN_DIRS:=/*)) Makefile
	mkdir -p $(BUILD)
	$(CC) $(CFLAGS) $(SPAWN_DIRS:%=-I%) -Wl,-z,now -o $@ $(filter %.c,$^)

$(BUILD)/jobd-append: src/main/c/append/append.c $(wildcard $(SHARED)/*) Makefile
	mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -I$(SHARED) -o $@ $< $(addprefix $(SHARED)/,frame.c program.c util.c)

# It starts once for each job in a view, and a static program starts in about half the time.
VIEW_SOURCES := $(wildcard src/main/c/view/*.c) $(addprefix $(SHARED)/,frame.c program.c util.c)
$(BUILD)/jobd-view: $(wildcard src/main/c/view/* $(SHARED)/*) Makefile
	mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -I$(SHARED) -static -s -o $@ $(VIEW_SOURCES) 2>/dev/null || \
	  $(CC) $(CFLAGS) -I$(SHARED) -o $@ $(VIEW_SOURCES)

.PHONY: install
