package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** The memory of a whole job, and what follows from it. */
class MemoryIT {
  /** dd keeps its block in memory until its reader takes it. */
  private static String hold(int mebibytes, String until) {
    return "dd if=/dev/zero bs="
        + mebibytes
        + "M count=1 2>/dev/null | { head -c1 >/dev/null; "
        + until
        + "; }";
  }

  @Test
  void thePeakIsThatOfAllProcessesTogether() {
    try (Lab lab = new Lab("a", "").up()) {
      Shell shell = lab.on("a");
      lab.write(
          "job",
          "for n in 1 2 3 4; do " + hold(100, lab.meeting(4) + "; sleep 1") + " & done; wait\n");
      shell.out("jsh sh job");
      assertThat(shell.json("jobctl history --json").at("/0/peak_memory_bytes").asLong())
          .isBetween(400L << 20, 440L << 20);
    }
  }

  @Test
  void jobsThatTookMuchLastTimeDoNotRunTogether() {
    try (Lab lab = new Lab("a", "slots = 4\nmemory = 500M").up()) {
      Shell shell = lab.on("a");
      lab.write("Makefile", "all: 1 2 3 4\n1 2 3 4:\n\t@" + hold(200, "$$WAIT") + "\n");
      shell.with("WAIT", lab.meeting(4)).out("jmake");

      lab.write("wait", "until [ -e go ]; do sleep 0.02; done\n");
      Shell.Started build = shell.with("WAIT", "sh wait").start("jmake");
      Wait.until(
          "two wait for memory",
          () ->
              shell
                      .out("jobctl jobs")
                      .lines()
                      .filter(line -> line.contains("waiting for memory: it took"))
                      .count()
                  == 2);
      assertThat(lab.host("a").sees("a").path("running").asInt()).isEqualTo(2);
      lab.write("go", "");
      assertThat(build.outcome().status()).isZero();
    }
  }

  @Test
  void aJobInAViewThatIsKilledForMemoryRunsOnAnotherHost() {
    Machine.needsRoot();
    try (MemoryCgroup small = new MemoryCgroup(400L << 20);
        ViewLab views = new ViewLab("")) {
      Lab lab = views.lab;
      lab.host("b")
          .daemon
          .process()
          .descendants()
          .filter(process -> process.pid() != lab.host("b").jvm())
          .forEach(process -> small.add(process.pid()));
      small.add(lab.host("b").spawner());
      lab.host("b").configure("speed = 4");
      lab.on("b").out("jobctl reload");
      Wait.until("b is preferred", () -> lab.host("a").sees("b").path("speed").asInt() == 4);

      Shell.Outcome outcome =
          views.user.run(
              "jsh -v --view -c 'dd if=/dev/zero of=/dev/null bs=800M count=1 && echo $JOBD_HOST'");
      assertThat(outcome.err()).contains("runs on b", "ran out of memory");
      assertThat(outcome.out()).isEqualTo("c\n");
    }
  }
}
