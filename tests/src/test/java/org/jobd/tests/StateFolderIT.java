package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A daemon whose state folder stalls, or whose files are deleted while it runs. */
class StateFolderIT {
  private static final String BLOCKED = "'echo $$ >pid; until [ -e go ]; do sleep 0.02; done'";

  /** Puts a host's state folder, before it starts, on a file system whose server can be stopped. */
  private static final class FileServer implements AutoCloseable {
    private final Lab.Host host;
    private final Shell.Started server;

    FileServer(Lab lab, String name) {
      host = lab.host(name);
      Shell shell = lab.on(name);
      String folders = lab.root.resolve("disk") + " " + host.paths.state();
      server = shell.start("mkdir -p -m 700 " + folders + "; exec bindfs -f " + folders);
      Wait.until(
          "it is mounted", () -> shell.run("mountpoint " + host.paths.state()).status() == 0);
    }

    void stall() {
      server.signal("STOP");
    }

    void resume() {
      server.signal("CONT");
    }

    @Override
    public void close() {
      resume();
      host.daemon.signal("TERM");
      host.daemon.outcome();
      server.signal("TERM");
      server.outcome();
    }
  }

  private static void needsFileServer() {
    Machine.needsRoot();
    Machine.needsPrograms("bindfs");
    Machine.needs(Files.exists(Path.of("/dev/fuse")), "/dev/fuse");
  }

  private static void awaitLog(Lab.Host host, String words) {
    Wait.until(host.name + " logs " + words, () -> host.log().contains(words));
  }

  private static void restart(Lab lab) {
    lab.host("a").daemon.signal("TERM");
    lab.host("a").daemon.outcome();
    lab.up();
  }

  @Test
  void aStalledFolderHoldsUpOnlyDetachedJobs() {
    needsFileServer();
    try (Lab lab = new Lab("ab", "slots = 2");
        FileServer disk = new FileServer(lab, "b")) {
      Shell shell = lab.up().on("a");
      Shell.Started attached = shell.start("exec jsh -H b -c " + BLOCKED);
      lab.pidIn("pid");
      disk.stall();
      String job = shell.out("jobctl submit -H b 'echo ran >>log'").strip();
      Wait.until(
          "a hears why",
          () ->
              shell
                  .out("jobctl hosts; jobctl show " + job)
                  .contains("state folder does not answer"));
      assertThat(shell.out("jsh -H b echo in the freed slot")).isEqualTo("in the freed slot\n");
      assertThat(lab.on("b").words("seq 1100 | xargs -P4 -n1 jsh echo")).hasSize(1100);
      lab.write("go", "");
      assertThat(attached.outcome()).isEqualTo(new Shell.Outcome(0, "", ""));
      assertThat(lab.read("log")).isEmpty();

      disk.resume();
      shell.out("jobctl wait " + job);
      assertThat(lab.read("log")).isEqualTo("ran\n");
      Wait.until(
          "no record is left", () -> shell.words("ls ../disk/runs").equals(List.of("epoch")));
    }
  }

  @Test
  void aJobThatIsCancelledWhileItsRecordIsWrittenEnds() {
    needsFileServer();
    try (Lab lab = new Lab("ab", "");
        FileServer disk = new FileServer(lab, "b")) {
      Shell shell = lab.up().on("a");
      disk.stall();
      String job = shell.out("jobctl submit -H b sleep 1000").strip();
      Wait.until(
          "it is sent, or has come back",
          () ->
              lab.host("b").sees("b").get("running").asInt() == 1
                  || lab.host("b").log().contains("does not answer"));
      // This job follows the order over the same link.
      shell.out("jobctl cancel " + job + "; jobctl show " + job + "; jsh -H b true");
      disk.resume();
      assertThat(shell.run("jobctl wait " + job).status()).isNotZero();
      Wait.until("its slot is free", () -> lab.host("b").sees("b").get("running").asInt() == 0);
    }
  }

  @Test
  void aSignalEndsADaemonWhoseFolderIsStalled() {
    needsFileServer();
    try (Lab lab = new Lab("a", "");
        FileServer disk = new FileServer(lab, "a")) {
      Lab.Host a = lab.up().host("a");
      lab.on("a").out("jobctl wait $(jobctl submit true)");
      disk.stall();
      lab.on("a").out("jsh true");
      a.daemon.signal("TERM");
      awaitLog(a, "stopped");
      // The kernel lets no process end before the server has heard that its files are closed.
      disk.resume();
      assertThat(a.daemon.outcome().status()).isZero();
    }
  }

  @Test
  void aLogThatTakesNothingHoldsUpNoJobAndNoStop() {
    try (Lab lab = new Lab("a", "")) {
      Lab.Host a = lab.host("a");
      Shell shell = lab.on("a");
      shell.out("mkfifo ../log");
      a.shell =
          a.shell.through("sh", "-c", "exec \"$@\" 2<>$0", lab.root.resolve("log").toString());
      lab.up();
      assertThat(shell.run("dd if=/dev/zero of=../log bs=1 oflag=nonblock").err())
          .contains("temporarily unavailable");
      assertThat(shell.out("jobctl reload >/dev/null && jsh echo fine")).isEqualTo("fine\n");
      shell.out("jobd stop --dir ../a");
      assertThat(a.daemon.outcome().status()).isZero();
    }
  }

  @Test
  void deletedFilesAreMadeAgain() {
    try (Lab lab = new Lab("a", "").up()) {
      Lab.Host a = lab.host("a");
      Shell shell = lab.on("a");
      String next = shell.out("cat ../a/state/next-job");
      shell.out("cd ../a; rm -r jobd.sock state/lock state/next-job state/runs");
      Stream.of("jobd.sock", "lock", "next-job")
          .forEach(file -> awaitLog(a, file + " was deleted"));
      assertThat(shell.out("cat ../a/state/next-job")).isEqualTo(next);
      assertThat(shell.out("stat -c %a ../a/jobd.sock")).isEqualTo("600\n");
      shell.out("jobctl wait $(jobctl submit true)");
      assertThat(shell.words("ls ../a/state/runs")).doesNotContain("epoch");

      // Only the lock tells it that there is a daemon to wait for.
      assertThat(shell.run("rm ../a/jobd.sock; jobd stop --dir ../a"))
          .isEqualTo(new Shell.Outcome(0, "", ""));
      assertThat(a.daemon.outcome().status()).isZero();
      assertThat(a.paths.socket()).doesNotExist();
    }
  }

  @Test
  void aSystemDaemonIsStoppedWithoutItsLink() {
    Machine.needsRoot();
    try (Lab lab = new Lab("a", "", "a").up()) {
      assertThat(lab.on("a").run("rm ../a/jobd.sock; jobd stop --system --dir ../a"))
          .isEqualTo(new Shell.Outcome(0, "", ""));
      assertThat(lab.host("a").daemon.outcome().status()).isZero();
    }
  }

  @Test
  void withoutItsFolderADaemonRefusesSubmissionsAndStopsAfterItsJobs() {
    try (Lab lab = new Lab("a", "slots = 2").up()) {
      Lab.Host a = lab.host("a");
      Shell shell = lab.on("a");
      shell.out("jobctl wait $(jobctl submit true)");
      Shell.Started attached = shell.start("exec jsh -c " + BLOCKED);
      lab.pidIn("pid");
      Shell.Outcome refused =
          shell.run("mv ../a/state gone; rm -r gone; jobctl submit --hold true");
      assertThat(refused.status()).isNotZero();
      assertThat(refused.out()).isEmpty();
      awaitLog(a, "so this jobd stops");
      lab.write("go", "");
      assertThat(attached.outcome().status()).isZero();
      assertThat(a.daemon.outcome().status()).isEqualTo(1);
      assertThat(a.paths.state()).doesNotExist();
    }
  }

  @ParameterizedTest
  @CsvSource({"state/lock, has taken the lock", "jobd.sock, 'jobd.sock, so this one stops'"})
  void aDaemonGivesWayToAnotherThatHasTakenItsFile(String file, String words) {
    try (Lab lab = new Lab("ab", "").up()) {
      Lab.Host a = lab.host("a");
      Shell shell = lab.on("a");
      shell.out("ln ../b/" + file + " link; mv link ../a/" + file);
      assertThat(a.daemon.outcome().status()).isEqualTo(1);
      assertThat(a.log()).contains(words);
      shell.out("[ ../a/" + file + " -ef ../b/" + file + " ] && rm ../a/" + file);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"jobs.db", "jobs.db-wal", "jobs.db*"})
  void noIdIsPrintedForAJobInADeletedFile(String files) {
    try (Lab lab = new Lab("a", "").up()) {
      Shell shell = lab.on("a");
      shell.out("jobctl submit --hold true");
      Shell.Outcome refused = shell.run("rm ../a/state/" + files + "; jobctl submit --hold true");
      assertThat(refused.status()).isEqualTo(1);
      assertThat(refused.out()).isEmpty();
      assertThat(refused.err()).contains("deleted or replaced", "try again");
      String kept = shell.out("jobctl submit --hold true").strip();
      restart(lab);
      assertThat(shell.out("jobctl show " + kept)).contains("queued");
    }
  }
}
