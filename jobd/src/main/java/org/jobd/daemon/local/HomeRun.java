package org.jobd.daemon.local;

import org.jobd.daemon.io.Throttle;
import org.jspecify.annotations.Nullable;

/**
 * A job that no host could do for certain, which its launcher runs as a child when there is a CPU
 * for it.
 */
final class HomeRun {
  private final Throttle cpus;
  private final Runnable spawn;
  private Throttle.@Nullable Permit permit;
  private boolean started;

  HomeRun(Throttle cpus, Runnable spawn) {
    this.cpus = cpus;
    this.spawn = spawn;
  }

  /** Waits for a CPU, unless the child has been started already. */
  void resume() {
    pause();
    if (!started) {
      permit =
          cpus.request(
              granted -> {
                started = true;
                spawn.run();
              });
    }
  }

  /** A launcher that has stopped or gone must not hold up other builds. */
  void pause() {
    if (permit != null) {
      permit.release();
    }
  }
}
