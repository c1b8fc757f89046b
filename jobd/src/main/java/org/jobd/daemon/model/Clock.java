package org.jobd.daemon.model;

/** The core's only source of time. */
public interface Clock {
  /** Returns milliseconds that never go back, from any origin. */
  long millis();

  /** Returns the time of day, for display and for the ages of jobs after a restart. */
  long wallMillis();
}
