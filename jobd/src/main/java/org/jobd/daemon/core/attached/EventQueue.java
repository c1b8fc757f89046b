package org.jobd.daemon.core.attached;

import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Runs event handlers one after another, and never one inside another. So placement may report an
 * event in the middle of its own work, and an adapter may answer an order at once.
 */
final class EventQueue {
  private final Queue<Runnable> handlers = new ArrayDeque<>();
  private boolean running;

  void add(Runnable handler) {
    handlers.add(handler);
  }

  /** Runs all queued handlers. A call from inside a handler does nothing. */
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
