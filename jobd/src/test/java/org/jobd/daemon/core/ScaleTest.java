package org.jobd.daemon.core;

import static org.assertj.core.api.Assertions.assertThat;

import org.jobd.jsh.host.HostRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Simulated time is no timing: one seed gives one answer, on any machine. */
@Tag("slow")
class ScaleTest {
  @ParameterizedTest
  @CsvSource({
    "10, 1000, DECLARED",
    "100, 60, DECLARED",
    "100, 60, LEARNED_FROM_NEW_JOBS",
    "100, 60, LEARNED_FROM_REPEATED_JOBS"
  })
  void placementIsWithinATenthOfIdeal(int hosts, int seconds, Workload.Speeds speeds) {
    Workload work = new Workload(2, hosts, seconds, speeds);
    double ideal = work.idealMillis();
    assertThat(work.realMillis()).isLessThan(1.1 * ideal);
  }

  @Test
  void newsSpreadsFastAndTheBusyDoNotFloodTheIdle() {
    Simulation cluster = Simulation.of(300, 4).run(40_000);
    ScaleStudy.keepBusy(cluster);
    assertThat(
            ScaleStudy.millisToSpread(
                cluster, host -> host.node.admission().drain(true), HostRecord::draining))
        .isLessThan(10_000);
    assertThat(ScaleStudy.mostBytesPerSecond(cluster)).isLessThan(25_000);
  }
}
