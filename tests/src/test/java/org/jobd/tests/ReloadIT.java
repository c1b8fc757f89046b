package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ReloadIT {
  @Test
  void editsApplyByThemselvesAndABrokenOneChangesNothing() {
    try (Lab lab = new Lab("ab", "slots = 1\nlost-after = 2s").up()) {
      Lab.Host b = lab.host("b");
      b.configure("slots = 3\ntypes.new.slots = 1");
      Wait.until("a learns of the edit", () -> lab.host("a").sees("b").path("slots").asInt() == 3);
      Shell.Started client = lab.on("a").start("jsh -t new -c 'echo $$ >pid; sleep 100'");
      long job = lab.pidIn("pid");

      b.trust(b.line + "x 127.0.0.1:99999\n");
      Shell.Outcome reload = lab.on("b").run("jobctl reload");
      assertThat(reload.status()).isEqualTo(1);
      assertThat(reload.err()).contains("jobd.hosts:2: ", "last good").hasLineCount(1);
      assertThat(lab.on("b").run("jobctl hosts").err()).isEqualTo(reload.err());
      assertThat(lab.on("a").out("jsh -H b echo trusted")).isEqualTo("trusted\n");

      b.trust(b.line);
      Wait.untilGone(job);
      assertThat(client.outcome().status()).isEqualTo(255);
      assertThat(lab.on("a").run("jsh -H b touch ran").err())
          .contains("we are not in its jobd.hosts");
      assertThat(lab.on("b").json("jobctl hosts --json")).hasSize(1);

      b.configure("name = other");
      assertThat(lab.on("b").run("jobctl reload").err())
          .contains("name takes effect only when jobd is restarted");
    }
  }

  @Test
  void trustAsksBeforeItAddsAndDrainTakesAHostOut() {
    try (Lab lab = new Lab("ab", "slots = 2")) {
      Lab.Host a = lab.host("a");
      a.trust(a.line.strip());
      lab.start().host("b").await("b", "up");
      Shell shell =
          lab.on("a").with("TRUST", "jobd trust --dir ../a 127.0.0.1:" + lab.host("b").port);
      assertThat(shell.run("$TRUST").status()).isEqualTo(1);
      assertThat(shell.run("jobd trust --dir ../a 127.0.0.1:" + Lab.freePort()).err())
          .contains("connection refused")
          .hasLineCount(1);
      assertThat(shell.out("echo y | $TRUST"))
          .contains(shell.words("jobd check --dir ../b").get(5));
      assertThat(shell.out("$TRUST")).contains("already trusted");
      assertThat(Disk.read(a.paths.hosts())).isEqualTo(a.line + lab.host("b").line);
      lab.awaitUp();

      shell.out("jobctl drain B");
      assertThat(
              shell.words("for i in $(seq 6); do jsh -c 'sleep 0.1; echo $JOBD_HOST' & done; wait"))
          .containsOnly("a");
      assertThat(shell.out("jobctl resume b; jsh -H b printenv JOBD_HOST")).isEqualTo("b\n");
      assertThat(shell.run("jobctl drain z").err()).contains("unknown host 'z'");
    }
  }
}
