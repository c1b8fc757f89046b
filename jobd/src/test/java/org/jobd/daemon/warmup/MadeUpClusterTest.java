package org.jobd.daemon.warmup;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.jobd.daemon.io.EventLoop;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class MadeUpClusterTest {
  @TempDir Path state;

  @Test
  @Timeout(60)
  void itsJobsRunToTheirEndAndLeaveNoFile() throws IOException {
    EventLoop loop = new EventLoop();
    loop.setFatalBugs(bug -> true);
    try (MadeUpCluster cluster = new MadeUpCluster(loop, state)) {
      runOnceUp(loop, cluster);
      loop.run();
      assertThat(cluster.succeededJobs()).isEqualTo(100);
    } finally {
      loop.close();
    }
    assertThat(state).isEmptyDirectory();
  }

  private static void runOnceUp(EventLoop loop, MadeUpCluster cluster) {
    if (cluster.isUp()) {
      cluster.runJobs(100, loop::stop);
    } else {
      loop.after(10, () -> runOnceUp(loop, cluster));
    }
  }
}
