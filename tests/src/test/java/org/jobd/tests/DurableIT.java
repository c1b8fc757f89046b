package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Detached jobs while daemons die, hosts reboot and disks fail. */
class DurableIT {
  private static final String BLOCKED =
      "'echo $$ >pid$JOBD_ATTEMPT; until [ -e go ]; do sleep 0.02; done; exit 5'";

  private static void crash(Lab.Host host) {
    Processes.signal("KILL", host.jvm());
    host.daemon.outcome();
  }

  @Test
  void everyTaskRunsOnceWhileEitherDaemonIsKilledAgainAndAgain() {
    try (Lab lab = new Lab("ab", "slots = 3").up()) {
      Shell shell = lab.on("a");
      String job =
          shell
              .out(
                  "jobctl submit --array 1-4000 -o /dev/null --then 'echo then >>log' 'echo $JOBD_TASK >>log; [ $JOBD_TASK -lt 3990 ] || until [ -e go ]; do sleep 0.02; done'")
              .strip();
      for (int round = 0; round < 6; round++) {
        long goal = Math.min(3900, lab.read("log").lines().count() + 20);
        Wait.until("tasks run", () -> lab.read("log").lines().count() >= goal);
        Lab.Host victim = lab.host(round % 2 == 0 ? "a" : "b");
        if (round % 3 == 2) {
          Processes.signal("KILL", victim.spawner());
          victim.daemon.outcome();
        } else {
          crash(victim);
        }
        victim.recover();
        lab.awaitUp();
      }
      lab.write("go", "");
      shell.out("jobctl wait " + job);
      assertThat(lab.read("log").lines()).hasSize(4001).doesNotHaveDuplicates().endsWith("then");
      Wait.until(
          "no record is left",
          () -> shell.words("ls ../a/state/runs ../b/state/runs | grep @ || true").isEmpty());
    }
  }

  @Test
  void theNextDaemonAdoptsAJobItsSlotAndItsResult() {
    try (Lab lab = new Lab("ab", "slots = 2").up()) {
      Shell shell = lab.on("a");
      String kept = shell.out("jobctl submit -H b " + BLOCKED).strip();
      String cancelled = shell.out("jobctl submit -H b 'echo $$ >other; sleep 100'").strip();
      long pid = lab.pidIn("pid1");
      long other = lab.pidIn("other");
      shell.out("jobd stop --dir ../b");
      assertThat(lab.host("b").daemon.outcome().status()).isZero();
      Wait.until("a says so", () -> shell.out("jobctl show " + kept).contains("b is silent"));
      lab.host("b").recover();
      assertThat(lab.awaitUp().host("a").sees("b").get("running").asInt()).isEqualTo(2);
      assertThat(shell.run("jobctl cancel " + cancelled + "; jobctl wait " + cancelled).status())
          .isEqualTo(143);
      assertThat(Processes.alive(other)).isFalse();

      lab.hosts().forEach(DurableIT::crash);
      lab.write("go", "");
      Wait.untilGone(pid);
      lab.hosts().forEach(Lab.Host::recover);
      assertThat(lab.awaitUp().on("a").run("jobctl wait " + kept).status()).isEqualTo(5);

      shell.out("rm go pid1; jobctl submit -H b " + BLOCKED);
      long last = lab.pidIn("pid1");
      shell.out("jobd stop --now --dir ../b");
      assertThat(Processes.alive(last)).isFalse();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aHostThatComesBackWithoutItsJobsHasLostThem(boolean withoutItsRecords) {
    try (Lab lab = new Lab("ab", "slots = 2").up()) {
      Shell shell = lab.on("a");
      String lost = shell.out("jobctl submit -H b 'echo $$ >>once; sleep 100'").strip();
      String retried = shell.out("jobctl submit -H b --retries 1 " + BLOCKED).strip();
      Stream.of("once", "pid1").forEach(lab::pidIn);
      Lab.Host b = lab.host("b");
      List<ProcessHandle> all =
          Stream.concat(Stream.of(b.daemon.process().toHandle()), b.daemon.process().descendants())
              .toList();
      all.forEach(process -> Processes.signal("STOP", process.pid()));
      all.forEach(ProcessHandle::destroyForcibly);
      b.daemon.outcome();
      if (withoutItsRecords) {
        Disk.remove(b.paths.state().resolve("runs"));
      }
      b.recover();
      lab.pidIn("pid2");
      lab.write("go", "");
      assertThat(shell.run("jobctl wait " + retried).status()).isEqualTo(5);
      assertThat(shell.run("jobctl wait " + lost))
          .satisfies(outcome -> assertThat(outcome.err()).contains("lost"))
          .extracting(Shell.Outcome::status)
          .isEqualTo(255);
      assertThat(lab.read("once")).hasLineCount(1);
    }
  }

  @Test
  void aDamagedFileIsLeftAloneAndCanBePutBack() {
    try (Lab lab = new Lab("a", "").up()) {
      Shell shell = lab.on("a");
      String job = shell.out("jobctl submit " + BLOCKED).strip();
      lab.pidIn("pid1");
      shell.out(
          "jobd stop --dir ../a; cp ../a/state/jobs.db good; yes | dd of=../a/state/jobs.db bs=4096 seek=1 count=3 conv=notrunc iflag=fullblock; cp ../a/state/jobs.db bad");
      lab.host("a").daemon.outcome();
      lab.write("go", "");
      lab.up();
      for (String command : List.of("submit true", "history", "show " + job)) {
        assertThat(shell.run("jobctl " + command))
            .satisfies(outcome -> assertThat(outcome.err()).contains("jobs.db is damaged"))
            .extracting(Shell.Outcome::status)
            .isEqualTo(1);
      }
      shell.out("jsh true && cmp bad ../a/state/jobs.db && mv good ../a/state/jobs.db");
      assertThat(shell.run("jobctl wait " + job).status()).isEqualTo(5);
    }
  }

  @Test
  void aFullDiskRefusesNewJobsAndKeepsTheOld() {
    Machine.needsRoot();
    try (Lab lab = new Lab("ab", "slots = 1")) {
      Lab.Host a = lab.host("a");
      a.shell =
          a.shell.through(
              "unshare",
              "-m",
              "sh",
              "-ec",
              "mkdir -p $0; mount -t tmpfs -o size=8m tmpfs $0; exec \"$@\"",
              a.paths.state().toString());
      Shell shell = lab.up().on("a");
      String filler = "/proc/" + a.jvm() + "/root" + a.paths.state() + "/filler";
      String job =
          shell
              .out(
                  "jobctl submit -H b --array 1-1000 -o /dev/null 'until [ -e go ]; do sleep 0.02; done; echo $JOBD_TASK >>log'")
              .strip();
      Wait.until("a task runs", () -> shell.out("jobctl show " + job).contains("1 running"));
      assertThat(shell.run("cat /dev/zero >" + filler + "; jobctl submit touch never").err())
          .contains("disk is full");
      lab.write("go", "");
      assertThat(shell.out("jsh -H b echo fine")).isEqualTo("fine\n");
      Wait.until(
          "the job says why it waits",
          () -> shell.out("cat /dev/zero >>" + filler + "; jobctl jobs").contains("disk is full"));
      shell.out("rm " + filler + "; jobctl wait " + job);
      assertThat(shell.out("sort -n log")).isEqualTo(shell.out("seq 1000"));
      assertThat(lab.work.resolve("never")).doesNotExist();
    }
  }

  @Test
  void aHostThatIsDownOrSilentIsNamedByAll() {
    try (Lab lab = new Lab("abc", "lost-after = 3s").up()) {
      crash(lab.host("b"));
      Processes.signal("STOP", lab.host("c").jvm());
      Shell.Outcome outcome = lab.on("a").run("jsh --all echo here");
      assertThat(outcome.status()).isEqualTo(255);
      assertThat(outcome.out()).isEqualTo("a: here\n");
      assertThat(outcome.err()).contains("jsh: b: ", "jsh: c: ").hasLineCount(2);
      lab.host("c").recover();
    }
  }
}
