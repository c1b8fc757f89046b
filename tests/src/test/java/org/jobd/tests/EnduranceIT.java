package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Sessions that are given new keys every 2 MB, under jobs that are bulky, quiet or stalled. */
class EnduranceIT {
  @Test
  void bulkAcrossManyRekeysBesideShortJobsAndAReaderThatPausesForAMinute() {
    try (Lab lab = new Lab("ab", "slots = 8\nlost-after = 4s")) {
      lab.hosts()
          .forEach(
              host -> host.shell = host.shell.with("JOBD_JAVA_OPTS", "-Djobd.rekeyBytes=2000000"));
      Shell shell = lab.up().on("a");
      // These two sleeps are the fault: they outlast every timer of ours and of MINA's.
      Shell.Started paused = shell.start("jsh -H b seq 3000000 | { sleep 61; cksum; }");
      Shell.Started quiet = shell.start("jsh -H b -c 'sleep 45; echo awake'");

      String bulk = "seq 30000000";
      Shell.Started down = shell.start("jsh -H b " + bulk + " | cksum");
      Shell.Started up = shell.start(bulk + " | jsh -H b cksum");
      assertThat(shell.words("for i in $(seq 500); do jsh -H b echo $i; done"))
          .hasSize(500)
          .doesNotHaveDuplicates();

      Shell.Outcome whole = shell.run(bulk + " | cksum");
      assertThat(down.outcome()).isEqualTo(whole);
      assertThat(up.outcome()).isEqualTo(whole);
      assertThat(quiet.outcome().out()).isEqualTo("awake\n");
      assertThat(paused.outcome()).isEqualTo(shell.run("seq 3000000 | cksum"));
      assertThat(lab.host("a").log()).containsOnlyOnce("b is up");
    }
  }
}
