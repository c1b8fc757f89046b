package org.jobd.daemon.io;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;

/** A non-blocking semaphore: work that does not fit waits, and starts in order of arrival. */
public final class Throttle {
  /** One piece of work's place in the queue, and then its share of the capacity. */
  public final class Permit {
    private final long weight;
    private final Consumer<Permit> work;

    private Permit(long weight, Consumer<Permit> work) {
      this.weight = weight;
      this.work = work;
    }

    /** Leaves the queue, or gives the capacity back. Only the first call counts. */
    public void release() {
      waiting.remove(this);
      free += running.remove(this) ? weight : 0;
      startWaiting();
    }
  }

  private final long capacity;
  private final Set<Permit> waiting = new LinkedHashSet<>();
  private final Set<Permit> running = new HashSet<>();
  private long free;
  private boolean starting;

  public Throttle(long capacity) {
    this.capacity = capacity;
    this.free = capacity;
  }

  /** Returns how many permits are waiting. */
  public int queued() {
    return waiting.size();
  }

  public Permit request(Consumer<Permit> work) {
    return request(1, work);
  }

  /** The work may start before this returns. Work that is heavier than the capacity runs alone. */
  public Permit request(long weight, Consumer<Permit> work) {
    Permit permit = new Permit(Math.min(weight, capacity), work);
    waiting.add(permit);
    startWaiting();
    return permit;
  }

  /** Avoids recursion: a long queue of work that releases at once would overflow the stack. */
  private void startWaiting() {
    if (starting) {
      return;
    }
    starting = true;
    try {
      while (!waiting.isEmpty() && waiting.iterator().next().weight <= free) {
        Permit next = waiting.iterator().next();
        waiting.remove(next);
        running.add(next);
        free -= next.weight;
        next.work.accept(next);
      }
    } finally {
      starting = false;
    }
  }
}
