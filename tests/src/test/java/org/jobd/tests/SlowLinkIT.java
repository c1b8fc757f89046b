package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Host b is behind a link of 10 Mbit/s, and leases are short. */
class SlowLinkIT {
  private static Lab lab;
  private static SlowLink link;
  private static Shell shell;

  @BeforeAll
  static void start() throws IOException {
    lab = new Lab("ab", "slots = 8\nlost-after = 4s");
    lab.host("a").shell = lab.host("a").shell.with("JOBD_JAVA_OPTS", "-Xmx96m");
    link = new SlowLink(lab, "b", 1_200_000);
    shell = lab.up().on("a");
  }

  @AfterEach
  void reset() {
    lab.reset();
  }

  @AfterAll
  static void stop() throws IOException {
    lab.close();
    link.close();
  }

  @Test
  void largeScriptsRunAndAJobBesideThemKeepsItsLease() {
    lab.write("big.sh", "echo ran >>log; exit\n" + "#".repeat(4_000_000));
    Shell.Started beside =
        shell.start("jsh -H b -c 'echo $$ >pid; until [ -e go ]; do sleep 0.1; done'");
    lab.pidIn("pid");
    shell.out(
        "jobctl wait $(for n in 1 2; do jobctl submit --all -H b -o /dev/null big.sh; done); touch go");
    assertThat(lab.read("log")).isEqualTo("ran\nran\n");
    assertThat(beside.outcome()).isEqualTo(new Shell.Outcome(0, "", ""));
  }

  @Test
  void ctrlCEndsALongDownload() {
    Shell.Started job = shell.start("exec jsh -H b --get out -c 'truncate -s 1G out'");
    Wait.until("the file begins to arrive", () -> shell.out("ls -A").contains(".jsh-"));
    job.signal("INT");
    assertThat(job.outcome().status()).isEqualTo(130);
    assertThat(shell.out("ls -A")).isEmpty();
  }
}
