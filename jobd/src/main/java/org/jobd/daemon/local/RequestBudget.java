package org.jobd.daemon.local;

import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.daemon.launcher.Launcher;

/**
 * Limits the memory of all launchers' requests together. A request that does not fit is not read
 * until others have ended, so a build with very long commands slows down instead of failing.
 */
final class RequestBudget {
  /** A request is held three times: as received, as it will be sent, and briefly as a frame. */
  private static final int COPIES = 3;

  private record Waiter(long bytes, Runnable onAdmitted) {}

  private final long totalBytes = Runtime.getRuntime().maxMemory() / 3;
  private final MemoryBudget budget = new MemoryBudget(totalBytes);
  private final Map<Launcher, Long> heldBytes = new HashMap<>();
  private final Map<Launcher, Waiter> waiting = new LinkedHashMap<>();

  /**
   * Returns true if a frame of this length may be read at once. Otherwise the callback runs when
   * there is room. A small frame does not wait behind a large one.
   */
  boolean admit(Launcher launcher, int frameBytes, Runnable onAdmitted) {
    long bytes = Math.min(totalBytes, (long) COPIES * frameBytes);
    if (budget.tryTake(bytes)) {
      heldBytes.put(launcher, bytes);
      return true;
    }
    waiting.put(launcher, new Waiter(bytes, onAdmitted));
    return false;
  }

  /**
   * Charges memory that a request needs in addition to its frame. Returns false if the budget has
   * too little left.
   */
  boolean charge(Launcher launcher, long bytes) {
    if (!budget.tryTake(bytes)) {
      return false;
    }
    heldBytes.merge(launcher, bytes, Long::sum);
    return true;
  }

  void release(Launcher launcher) {
    waiting.remove(launcher);
    budget.giveBack(Objects.requireNonNullElse(heldBytes.remove(launcher), 0L));
    for (Iterator<Map.Entry<Launcher, Waiter>> all = waiting.entrySet().iterator();
        all.hasNext(); ) {
      Map.Entry<Launcher, Waiter> next = all.next();
      if (budget.tryTake(next.getValue().bytes)) {
        heldBytes.put(next.getKey(), next.getValue().bytes);
        next.getValue().onAdmitted.run();
        all.remove();
      }
    }
  }
}
