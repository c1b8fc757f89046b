package org.jobd.daemon.core;

/** Milliseconds that never go back, from any origin. */
public interface Clock {
  long millis();
}
