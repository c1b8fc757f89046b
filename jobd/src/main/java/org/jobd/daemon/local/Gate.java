package org.jobd.daemon.local;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;

/** Lets only so many launchers do some work of their own at once. The others go in their order. */
final class Gate {
  /** A place in the line, and then inside. */
  final class Pass {
    private final Runnable work;

    private Pass(Runnable work) {
      this.work = work;
    }

    /** Only the first call counts. */
    void leave() {
      waiting.remove(this);
      inside.remove(this);
      admit();
    }
  }

  private final int width;
  private final Set<Pass> waiting = new LinkedHashSet<>();
  private final Set<Pass> inside = new HashSet<>();

  Gate(int width) {
    this.width = width;
  }

  Pass enter(Runnable work) {
    Pass pass = new Pass(work);
    waiting.add(pass);
    admit();
    return pass;
  }

  private void admit() {
    while (inside.size() < width && !waiting.isEmpty()) {
      Pass next = waiting.iterator().next();
      waiting.remove(next);
      inside.add(next);
      next.work.run();
    }
  }
}
