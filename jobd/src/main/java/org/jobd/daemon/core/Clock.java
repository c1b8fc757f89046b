package org.jobd.daemon.core;

/** The core's only source of time. */
public interface Clock {
  /** Returns milliseconds that never go back, from any origin. */
  long millis();

  /** Returns the time of day, which is only ever shown, and never decides anything. */
  long wallMillis();
}
