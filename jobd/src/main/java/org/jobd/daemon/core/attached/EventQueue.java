package org.jobd.daemon.core.attached;

import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Has events handled one after another, and never inside another's handling. So placement may
 * report an event from the middle of its own work, and an adapter may answer an order at once.
 */
final class EventQueue {
  private final Queue<Runnable> handlers = new ArrayDeque<>();
  private boolean running;

  void add(Runnable handler) {
    handlers.add(handler);
  }

  /** Runs all that have been added, unless it is called from one of them. */
  void run() {
    if (running) {
      return;
    }
    running = true;
    try {
      for (Runnable next; (next = handlers.poll()) != null; ) {
        next.run();
      }
    } finally {
      running = false;
    }
  }
}
