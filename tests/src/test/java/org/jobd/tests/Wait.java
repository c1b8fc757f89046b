package org.jobd.tests;

import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;

/** Waiting for conditions, and for what the machine may lack. */
final class Wait {
  private Wait() {}

  static void until(String what, Callable<Boolean> condition) {
    Awaitility.await(what)
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        // A look often starts a process, which takes a CPU from what is awaited.
        .pollInterval((count, last) -> Duration.ofMillis(Math.min(200, 10L * count)))
        .atMost(Duration.ofSeconds(Shell.PATIENCE_SECONDS))
        .until(condition);
  }

  static void untilGone(long pid) {
    until("process " + pid + " ends", () -> !Processes.alive(pid));
  }
}
