package org.jobd.daemon.io;

import org.jobd.daemon.model.Clock;

/** The core's clock in a real daemon. */
public final class SystemClock implements Clock {
  @Override
  public long millis() {
    return EventLoop.millis();
  }

  @Override
  public long wallMillis() {
    return System.currentTimeMillis();
  }
}
