package org.jobd.daemon.local;

/** Stops the daemon. */
public interface Lifecycle {
  /**
   * Refuses new jobs, and stops once no attached job is left. If {@code now} is set, kills all the
   * jobs running here, detached ones included.
   */
  void stop(boolean now);
}
