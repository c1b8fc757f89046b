package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Setting up, starting and stopping, as a user with an empty home does it. */
class JobdCommandIT {
  private final Path home = Disk.scratch();
  private final Shell shell = new Shell(home, home);

  @AfterEach
  void stopWhatIsLeft() {
    shell.killAll();
    if (Files.exists(home.resolve(".local"))) {
      shell.run("jobd down; jobd stop --now");
    }
    Disk.remove(home);
  }

  private void assertOneLine(String line, String cause) {
    Shell.Outcome outcome = shell.run(line);
    assertThat(outcome.status()).as(line).isNotZero();
    assertThat(outcome.err()).as(line).contains(cause).hasLineCount(1);
  }

  @Test
  void startNeedsNoSetupAndStopWaitsForJobs() {
    shell.out("jobd start");
    assertOneLine("jobd start", "already running");
    assertOneLine("jobd run", "already running");

    Shell.Started job = shell.start("mkfifo go; jsh -c 'touch began; cat go'");
    Wait.until("the job begins", () -> Files.exists(home.resolve("began")));
    Shell.Started stop = shell.start("jobd stop");
    Wait.until("it drains", () -> shell.out("jobctl hosts").contains("draining"));
    assertOneLine("jsh true", "stopping");
    shell.out("echo finished >go");
    assertThat(job.outcome()).isEqualTo(new Shell.Outcome(0, "finished\n", ""));
    assertThat(stop.outcome()).isEqualTo(new Shell.Outcome(0, "", ""));
    assertOneLine("jsh true", "jobd start");
  }

  @Test
  void daemonsThatAreSetUpAtOnceChooseDifferentPorts() {
    Machine.needsRoot();
    Machine.needsPrograms("unshare", "ip");
    // In a network of their own, the default port is sure to be free.
    List<String> ports =
        shell
            .through("unshare", "-n")
            .words(
                """
                ip link set lo up
                for d in a b c; do jobd start --dir $d && touch $d/up & done; wait
                for d in a b c; do [ -e $d/up ] && jobd check --dir $d | grep -o '127.0.0.1:[0-9]*' && jobd stop --now --dir $d; done
                """);
    assertThat(ports).hasSize(3).doesNotHaveDuplicates().contains("127.0.0.1:7022");
  }

  @Test
  void initPrintsOneLineAndOverwritesNothing() {
    String line = shell.out("jobd init --name Eagle --listen 192.0.2.1:7");
    assertThat(line).matches("eagle 192.0.2.1:7 ssh-ed25519 \\S+\n");
    String files = shell.out("cat .config/jobd/*");
    assertThat(shell.out("jobd init --name other")).isEqualTo(line);
    assertThat(shell.out("cat .config/jobd/*")).isEqualTo(files);
    assertThat(shell.out("jobd check")).matches("eagle 192.0.2.1:7 SHA256:\\S{43}\n");
  }

  @Test
  void aConfInAHomeSuitsEveryHostThatSharesIt() {
    shell.out("jobd init");
    assertThat(Disk.read(home.resolve(".config/jobd/jobd.conf")).lines())
        .allMatch(line -> line.isEmpty() || line.startsWith("#"));
  }

  @Test
  void theExampleHostsFileIsValid() {
    assertThat(
            shell.out(
                "jobd init --dir d --name node01 >/dev/null; cat "
                    + Shell.DIST
                    + "/../../jobd.hosts.example >d/jobd.hosts; jobd check --dir d"))
        .contains("eagle 192.0.2.10:7022", "node20 node20:7022");
  }

  @Test
  void aBrokenSetupGetsOneLine() throws IOException {
    assertOneLine("jobd check --dir d", "`jobd init` makes it");
    assertOneLine("jobd run --dir " + "d".repeat(120), "too long");
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      shell.out("jobd init --dir d --listen 127.0.0.1:" + taken.getLocalPort());
      assertOneLine("jobd start --dir d", "cannot listen on 127.0.0.1:" + taken.getLocalPort());
    }
    assertOneLine("echo 'n[1-' >>d/jobd.hosts; jobd run --dir d", "jobd.hosts:4: ");
    assertOneLine("chmod o+w d/jobd.hosts; jobd check --dir d", "others can write");
    assertOneLine("chmod g+r d/host_key; jobd check --dir d", "chmod 600");
    assertOneLine("chmod 600 d/host_key; sed -i 3d d/host_key; jobd check --dir d", "damaged");
    assertOneLine("jobd frobnicate", "jobd --help");
  }

  @Test
  void aStaleSocketIsNamedAndThenReplaced() {
    try (Lab lab = new Lab("a", "").up()) {
      String before = lab.on("a").out("jsh printenv JOBD_JOB");
      Processes.signal("KILL", lab.host("a").jvm());
      assertThat(lab.host("a").daemon.outcome().status()).isEqualTo(137);
      assertThat(lab.on("a").run("jsh true").err()).contains("stale");
      assertThat(lab.up().on("a").out("jsh printenv JOBD_JOB")).isNotEqualTo(before);
    }
  }

  @Test
  void withNoDaemonThereIsStillHelp() {
    for (String command : List.of("jsh", "jobctl", "jobd")) {
      assertThat(shell.out(command + " --help")).contains("Usage: " + command);
      assertThat(shell.out(command + " --version")).matches(command + " [0-9.]+\n");
    }
    assertOneLine("jsh make --version", "no jobd at");
    assertOneLine("JOBD_SOCKET=/" + "x".repeat(200) + " jobctl hosts", "107 bytes");
  }

  @Test
  void upAndDown() {
    shell.out("jobd up --local 2");
    assertThat(shell.out("jsh -H local2 printenv JOBD_HOST")).isEqualTo("local2\n");
    assertOneLine("jobd up --local 2", "jobd down");
    Shell.Started job = shell.start("jsh -H local2 -c 'echo $$ >pid; exec sleep 100'");
    Wait.until("the job begins", () -> Disk.read(home.resolve("pid")).endsWith("\n"));
    shell.out("jobd down");
    assertThat(job.outcome().status()).isEqualTo(255);
    Wait.untilGone(Long.parseLong(Disk.read(home.resolve("pid")).strip()));
    assertThat(shell.out("find .local -not -type d")).isEmpty();
  }

  @Test
  void upAndDownNeitherOfferNorTakeSystem() {
    assertThat(shell.out("jobd up --help; jobd down --help")).doesNotContain("--system");
    assertThat(shell.out("jobd stop --help")).contains("--system");
    assertOneLine("jobd up --system --local 2", "leave --system out");
    assertOneLine("jobd down --system", "leave --system out");
  }

  @Test
  void theDemoBuildsOnThreeHosts() {
    assertThat(shell.with("JOBD_DIST", Shell.DIST).out(Shell.DIST + "/../../make-integration/demo"))
        .contains("local1: ", "local2: ", "local3: ", "link mandelbrot", "########");
  }
}
