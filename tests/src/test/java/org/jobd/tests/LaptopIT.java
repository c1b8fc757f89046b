package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A host that leaves its compiles to others, sleeps, and is often alone. */
class LaptopIT {
  private static final String MAKEFILE = "all: 1.o 2.o 3.o ; @:\n%.o: ; gcc -c t.c -o $@\n";

  @Test
  void itBuildsWithEveryOtherHostDownAndItsJobsOutlastAPause() {
    try (Lab lab = new Lab("ab", "lost-after = 2s")) {
      Lab.Host a = lab.host("a").configure("types.gcc.slots = 0");
      a.start();
      a.await("a", "up");
      Shell shell = lab.on("a");
      lab.write("t.c", "int x;\n");
      lab.write("Makefile", MAKEFILE);
      assertThat(shell.run("jmake -s && ls *.o"))
          .isEqualTo(new Shell.Outcome(0, "1.o\n2.o\n3.o\n", ""));
      assertThat(shell.run("jsh -H b gcc -c t.c").status())
          .as("a host that is named")
          .isEqualTo(255);

      // The job itself measures the pause, which is twice its host's lost-after.
      Shell.Started job = shell.start("jsh -c 'kill -STOP " + a.jvm() + "; sleep 4; echo $$ >pid'");
      lab.pidIn("pid");
      a.recover();
      assertThat(job.outcome()).isEqualTo(new Shell.Outcome(0, "", ""));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anotherHostsFullTmpDoesNotFailTheBuild(boolean seesTheDirectory) {
    Machine.needsRoot();
    try (Lab lab = new Lab("ab", "slots = 1\nviews = false")) {
      Lab.Host b = lab.host("b");
      lab.host("a").configure("types.gcc.slots = 0");
      Shell shell = lab.on("a").with("TMPDIR", lab.root.resolve("tmp"));
      shell.out("mkdir $TMPDIR");
      b.shell =
          b.shell
              .with("TMPDIR", lab.root.resolve("tmp"))
              .through(
                  "unshare",
                  "-m",
                  "sh",
                  "-ec",
                  "mount -t tmpfs -o size=2m tmpfs $TMPDIR; head -c 2M /dev/zero >$TMPDIR/full; exec \"$@\"",
                  "sh");
      if (!seesTheDirectory) {
        lab.hide("b", lab.work);
      }
      lab.up().write("t.c", "int x;\n");
      lab.write("Makefile", MAKEFILE);
      assertThat(shell.run("jmake -s && ls *.o"))
          .isEqualTo(new Shell.Outcome(0, "1.o\n2.o\n3.o\n", ""));
    }
  }
}
