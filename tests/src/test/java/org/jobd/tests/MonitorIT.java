package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Under a system daemon a supervisor belongs to the job's user, and a root monitor holds it to its
 * limits. Debian's games (uid 5) and news (9) stand in for ordinary users.
 */
class MonitorIT {
  private static Lab lab;
  private static Shell games;

  @BeforeAll
  static void start() {
    Machine.needsRoot();
    Machine.needsPrograms("setpriv");
    Machine.needs(
        Disk.read(Path.of("/etc/passwd")).matches("(?s).*\ngames:x:5:.*\nnews:x:9:.*"),
        "Debian's users");
    lab = new Lab("ab", "slots = 2\nmin-uid = 5\nlost-after = 3s", "ab");
    lab.on("a").out("mkdir -m 1777 ../scratch");
    lab.host("b").shell = lab.host("b").shell.with("TMPDIR", lab.root.resolve("scratch"));
    games = as("games");
    lab.up();
  }

  @BeforeEach
  void allAreUp() {
    lab.awaitUp();
  }

  @AfterEach
  void reset() {
    lab.hosts().forEach(Lab.Host::recover);
    lab.reset();
  }

  @AfterAll
  static void stop() {
    if (lab != null) {
      lab.close();
    }
  }

  private static Shell as(String user) {
    return lab.on("a").through("setpriv", "--reuid", user, "--regid", user, "--init-groups");
  }

  private static long parentOf(long pid) {
    return ProcessHandle.of(pid).flatMap(ProcessHandle::parent).orElseThrow().pid();
  }

  @Test
  void aSupervisorIsItsUserForGoodButThatUserCannotLookInside() {
    for (String user : List.of("games", "news", "games")) {
      String ids = "grep -E '^([UG]id|Groups|CapEff|CapPrm):' /proc/$PPID/status";
      Shell shell = as(user).with("IDS", ids);
      assertThat(shell.out("jsh -H b -c \"$IDS\"")).isEqualTo(shell.out("sh -c \"$IDS\"; true"));
      assertThat(shell.run("jsh -H b -c 'cat /proc/$PPID/environ'").err())
          .contains("Permission denied");
    }
  }

  @Test
  void aUsersNextJobGetsTheSameSupervisor() {
    assertThat(games.words("for i in $(seq 20); do jsh -H b -c 'echo $PPID'; done | sort -u"))
        .hasSizeLessThan(10);
  }

  @Test
  void aSupervisorOutlastsEverySignalButKill() {
    assertThat(
            games.run(
                "jsh -H b -c 'for name in TERM INT HUP USR1 STOP; do kill -$name $PPID; done; echo done; exit 3'"))
        .isEqualTo(new Shell.Outcome(3, "done\n", ""));
  }

  @Test
  void aKilledSupervisorLeavesNoProcessAndNoScratchDirectory() {
    Shell.Started caller =
        games.start(
            "jsh -H b --get out -c \"[ ! -e $PWD/job ] || exit 4; sleep 100 & echo \\$! >$PWD/child; echo \\$\\$ >$PWD/job; wait\"");
    long child = lab.pidIn("child");
    assertThat(lab.on("a").out("ls ../scratch")).isNotEmpty();
    Processes.signal("KILL", parentOf(lab.pidIn("job")));
    assertThat(caller.outcome().status()).as("a lost shipped job runs again").isEqualTo(4);
    Wait.untilGone(child);
    Wait.until("the directory is gone", () -> lab.on("a").out("ls ../scratch").isEmpty());
  }

  /** A host file marks an MPI job, whose ranks start sessions of their own. */
  @Test
  void aKilledSupervisorLeavesNoRankThatLeftItsSession() {
    games.start(
        "JOBD_HOSTFILE=/dev/null jsh -H b -c 'setsid sh -c \"echo \\$\\$ >rank; exec sleep 100\" & echo $$ >job; wait'");
    long rank = lab.pidIn("rank");
    Processes.signal("KILL", parentOf(lab.pidIn("job")));
    Wait.untilGone(rank);
  }

  @Test
  void aKilledMonitorTakesItsJobAlong() {
    Shell.Started caller = games.start("jsh -H b -c 'echo $$ >job; exec sleep 100'");
    long job = lab.pidIn("job");
    Processes.signal("KILL", parentOf(parentOf(job)));
    assertThat(caller.outcome().status()).isEqualTo(255);
    Wait.untilGone(job);
  }

  /** The monitor is not told when a debugger stops the supervisor, so it cannot continue it. */
  @Test
  void theMonitorEndsAJobAtItsLeaseIfTheSupervisorHangs() {
    lab.write(
        "hold.c",
        """
        #include <stdio.h>
        #include <stdlib.h>
        #include <sys/ptrace.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
          long failed = ptrace(PTRACE_SEIZE, atoi(argv[1]), 0, 0) ||
                        ptrace(PTRACE_INTERRUPT, atoi(argv[1]), 0, 0);
          dprintf(1, failed ? "refused" : "held");
          pause();
        }
        """);
    games.start("jsh -H b -c 'echo $$ >job; exec sleep 1000'");
    long job = lab.pidIn("job");
    Shell.Started debugger =
        lab.on("a").start("gcc -o hold hold.c && exec ./hold " + parentOf(job) + " >result");
    Wait.until("the debugger has tried", () -> !lab.read("result").isEmpty());
    Machine.needs(lab.read("result").equals("held"), "the right to trace a process");
    Processes.signal("STOP", lab.host("b").jvm());
    Wait.untilGone(job);
    debugger.signal("KILL");
  }

  @Test
  void aDetachedJobOutlivesItsDaemonAndCanStillBeCancelled() {
    String finishing =
        games.out(
            "jobctl submit -H b 'echo $$ >one; until [ -e go ]; do sleep 0.02; done; exit 7'");
    String cancelled = games.out("jobctl submit -H b 'echo $$ >two; exec sleep 1000'");
    long one = lab.pidIn("one");
    lab.pidIn("two");
    Lab.Host host = lab.host("b");
    Processes.signal("KILL", host.jvm());
    host.daemon.outcome();
    lab.write("go", "");
    Wait.untilGone(one);
    host.recover();
    lab.awaitUp();
    assertThat(games.run("jobctl wait " + finishing).status()).isEqualTo(7);
    games.out("jobctl cancel " + cancelled);
    assertThat(games.run("jobctl wait " + cancelled).status()).isEqualTo(143);
  }

  @Test
  void largeStreamsPassThroughTheMonitorUnchanged() {
    games.out("head -c 30000000 /dev/urandom >big; jsh -H b cat <big | cmp - big");
  }
}
