package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code jobctl wait} and {@code log -f} while daemons go away and come back. */
class ResumeIT {
  private static final String WAITING = "waiting for it to start again";

  private static String until(String file) {
    return "until [ -e " + file + " ]; do sleep 0.02; done";
  }

  private static void end(Lab lab, String name, String how) {
    Lab.Host host = lab.host(name);
    if (how.equals("stop")) {
      lab.on(name).out("jobd stop --dir ../" + name);
    } else {
      Processes.signal(how, host.jvm());
    }
    host.daemon.outcome();
  }

  private static void awaitSaid(Shell.Started command, String text, int times) {
    Wait.until(
        command.line() + " says " + text,
        () ->
            Disk.read(command.errFile()).lines().filter(line -> line.contains(text)).count()
                == times);
  }

  private static void awaitLines(Shell.Started command, int count) {
    Wait.until(
        count + " lines are printed", () -> Disk.read(command.outFile()).lines().count() >= count);
  }

  /** The complaint about a first id that does not exist shows that the daemon has the command. */
  private static Shell.Started startWait(Shell shell, String ids) {
    Shell.Started wait = shell.start("exec jobctl wait 999999 " + ids);
    awaitSaid(wait, "no job 999999", 1);
    return wait;
  }

  @Test
  void bothCarryOnThroughEveryKindOfRestart() {
    try (Lab lab = new Lab("a", "slots = 4").up()) {
      Shell shell = lab.on("a");
      String late = shell.out("jobctl submit --time 1s sleep 100").strip();
      lab.write(
          "job", "for n in 1 2 3; do echo $n; " + until("go$n") + "; done; echo end; exit 5\n");
      String job = shell.out("jobctl submit -o out sh job").strip();
      Shell.Started wait = shell.start("jobctl wait " + late + " " + job);
      Shell.Started log = shell.start("jobctl log -f " + job);
      awaitSaid(wait, late, 1);

      int round = 0;
      for (String how : List.of("KILL", "TERM", "stop")) {
        awaitLines(log, ++round);
        end(lab, "a", how);
        awaitSaid(log, WAITING, round);
        lab.write("go" + round, "");
        lab.host("a").recover();
      }
      assertThat(log.outcome().status()).isZero();
      assertThat(log.outcome().out()).isEqualTo("1\n2\n3\nend\n");
      assertThat(log.outcome().err()).hasLineCount(3);
      assertThat(wait.outcome().status()).isEqualTo(124);
      assertThat(wait.outcome().err()).containsOnlyOnce(late).contains(WAITING);
    }
  }

  @Test
  void everyByteOfAnArrayIsPrintedOnceThoughTheDaemonDiesInMidStream() {
    try (Lab lab = new Lab("a", "slots = 4").up()) {
      Shell shell = lab.on("a");
      // The first task outlasts the others, so that no file can be passed over after a restart.
      lab.write(
          "job",
          "seq -f \"$JOBD_TASK %g\" 500; echo error $JOBD_TASK >&2\n"
              + "[ $JOBD_TASK != 1 ] || { seq -f 'long %g' 50000; "
              + until("go")
              + "; echo end; }\n");
      String job = shell.out("jobctl submit --array 1-300 -o out%a -e err%a sh job").strip();
      // Each gate holds the launcher in a write, with more output on its way.
      lab.write(
          "reader",
          "for n in 1 2 3; do dd bs=300000 count=1 iflag=fullblock status=none; echo $$ >at$n; "
              + until("on$n")
              + "; done; cat\n");
      Shell.Started log = shell.start("set -o pipefail; jobctl log -f " + job + " | sh reader");
      for (int round = 1; round <= 3; round++) {
        lab.pidIn("at" + round);
        end(lab, "a", "KILL");
        lab.host("a").recover();
        lab.write("on" + round, "");
      }
      awaitSaid(log, "error ", 300);
      end(lab, "a", "KILL");
      lab.write("go", "");
      lab.host("a").recover();
      assertThat(log.outcome().status()).isZero();
      // Files that grow together may be interleaved in mid-line, so the bytes are compared.
      assertThat(
              Arrays.equals(
                  log.outcome().out().chars().sorted().toArray(),
                  shell.out("cat out*").chars().sorted().toArray()))
          .isTrue();
      assertThat(log.outcome().err().lines().filter(line -> !line.contains(WAITING)))
          .hasSize(300)
          .doesNotHaveDuplicates();
    }
  }

  @Test
  void logCarriesOnWhileTheJobsOwnHostIsAway() {
    try (Lab lab = new Lab("ab", "slots = 2").up()) {
      String job =
          lab.on("b").out("jobctl submit -H b 'echo 1; " + until("go") + "; echo 2'").strip();
      Shell.Started log = lab.on("a").start("jobctl log -f " + job);
      awaitLines(log, 1);
      end(lab, "b", "KILL");
      awaitSaid(log, "still waiting", 1);
      lab.write("go", "");
      lab.host("b").recover();
      assertThat(log.outcome().status()).isZero();
      assertThat(log.outcome().out()).isEqualTo("1\n2\n");
      assertThat(log.outcome().err()).hasLineCount(1);
    }
  }

  @Test
  void aSignalEndsAWaiterAndAnAttachedJobEndsWithItsDaemon() {
    try (Lab lab = new Lab("a", "slots = 2").up()) {
      Shell shell = lab.on("a");
      shell.start("jsh -c 'echo $$ >pid; sleep 100'");
      lab.pidIn("pid");
      String job = shell.json("jobctl jobs --json").get(0).get("id").asText();
      Shell.Started interrupted = startWait(shell, job);
      Shell.Started terminated = startWait(shell, job);
      Shell.Started patient = startWait(shell, job);
      end(lab, "a", "KILL");
      awaitSaid(interrupted, WAITING, 1);
      awaitSaid(terminated, WAITING, 1);
      interrupted.signal("INT");
      terminated.signal("TERM");
      assertThat(interrupted.outcome().status()).isEqualTo(130);
      assertThat(terminated.outcome().status()).isEqualTo(143);
      lab.host("a").recover();
      assertThat(patient.outcome().status()).isEqualTo(255);
      // The job's start is written to disk in the background, and the crash may have come first.
      assertThat(patient.outcome().err())
          .containsAnyOf(job + ": its daemon died", "no job " + job)
          .hasLineCount(3);
    }
  }

  @Test
  void rootCarriesOnAtASystemDaemonButNotAtAnotherUsers() throws IOException {
    Machine.needsRoot();
    Machine.needsPrograms("setpriv");
    Machine.needs(Disk.read(Path.of("/etc/passwd")).contains("\ngames:x:5:"), "Debian's users");
    try (Lab lab = new Lab("a", "slots = 2\nmin-uid = 5", "a").up()) {
      Shell root = lab.on("a");
      Shell games =
          root.through("setpriv", "--reuid", "games", "--regid", "games", "--init-groups");
      String late = games.out("jobctl submit --time 1s sleep 100").strip();
      String job = games.out("jobctl submit '" + until("go") + "; exit 200'").strip();
      Shell.Started wait = root.start("jobctl wait " + late + " " + job);
      awaitSaid(wait, late, 1);
      // A link of their own lets the test put another user's socket where these two look.
      Path link = lab.work.resolve("link.sock");
      root.out("ln -s $JOBD_SOCKET link.sock; cp $JOBD_SOCKET.system link.sock.system");
      List<Shell.Started> misled =
          List.of(
              startWait(root.with("JOBD_SOCKET", link), job),
              startWait(games.with("JOBD_SOCKET", link), job));
      Files.delete(link);
      try (ServerSocketChannel roots = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
        roots.bind(UnixDomainSocketAddress.of(link));
        root.out("chmod 777 link.sock");
        end(lab, "a", "KILL");
        for (Shell.Started refused : misled) {
          assertThat(refused.outcome().status()).isEqualTo(255);
          assertThat(refused.outcome().err()).contains("now belongs to another user");
          try (SocketChannel launcher = roots.accept()) {
            assertThat(launcher.read(ByteBuffer.allocate(1)))
                .as("it has said nothing")
                .isNegative();
          }
        }
      }
      lab.write("go", "");
      lab.host("a").recover();
      assertThat(wait.outcome().status()).isEqualTo(200);
    }
  }
}
