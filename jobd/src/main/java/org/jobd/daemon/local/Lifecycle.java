package org.jobd.daemon.local;

/** Ends the daemon. */
public interface Lifecycle {
  /**
   * Takes no new jobs, and ends once no attached one is left; or, if {@code now}, kills them all.
   */
  void stop(boolean now);
}
