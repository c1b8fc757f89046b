package org.jobd.daemon.core.attached;

import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jobd.jsh.text.Bytes;

/**
 * Lets only one job at a time check and commit changes to a path. Without that, two jobs could both
 * find a file unchanged, and the second would then undo the change of the first.
 */
final class CommitLocks {
  private record Waiter(List<Bytes> paths, Runnable locked) {}

  private final Set<Bytes> lockedPaths = new HashSet<>();
  private final Map<Object, List<Bytes>> holders = new HashMap<>();
  private final Map<Object, Waiter> waiters = new LinkedHashMap<>();

  /** Runs the action once the owner has all the paths, which may be at once. */
  void lock(Object owner, List<Bytes> paths, Runnable locked) {
    waiters.put(owner, new Waiter(paths, locked));
    grant();
  }

  /** Gives up the owner's paths, or its wait for them. */
  void unlock(Object owner) {
    waiters.remove(owner);
    Objects.requireNonNullElse(holders.remove(owner), List.<Bytes>of())
        .forEach(lockedPaths::remove);
    grant();
  }

  private void grant() {
    for (Map.Entry<Object, Waiter> entry : List.copyOf(waiters.entrySet())) {
      Waiter waiter = entry.getValue();
      if (Collections.disjoint(lockedPaths, waiter.paths)) {
        lockedPaths.addAll(waiter.paths);
        holders.put(entry.getKey(), waiter.paths);
        waiters.remove(entry.getKey());
        waiter.locked.run();
      }
    }
  }
}
