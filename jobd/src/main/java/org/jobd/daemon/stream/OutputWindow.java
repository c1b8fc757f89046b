package org.jobd.daemon.stream;

import org.jobd.daemon.io.MemoryBudget;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToJob;

/**
 * The flow-control window that limits one job's output in transit to its launcher.
 *
 * <p>Most jobs print little, so the window starts small. It grows, out of a budget that all jobs
 * share, only while the reader keeps up. A reader that stalls therefore blocks only its own job.
 */
final class OutputWindow {
  private static final int MAX_BYTES = 1 << 20;

  private final MemoryBudget budget;
  private int size = ToJob.Credit.INITIAL_BYTES;
  private int used;
  private int delivered;

  OutputWindow(MemoryBudget budget) {
    this.budget = budget;
  }

  /** Counts a piece of output against the window, and returns its cost in bytes. */
  int receive(int bytes) {
    if (used + bytes > size) {
      throw new MalformedFrameException("a job sent more output than it had credit for");
    }
    int cost = bytes + ToJob.Credit.FRAME_COST_BYTES;
    used += cost;
    return cost;
  }

  /** Records that a piece has reached the launcher. Returns the credit to send, or 0. */
  int deliver(int cost) {
    delivered += cost;
    if (delivered < size / 2) {
      return 0;
    }
    int growth = size < MAX_BYTES && budget.tryTake(size) ? size : 0;
    int credit = delivered + growth;
    size += growth;
    used -= delivered;
    delivered = 0;
    return credit;
  }

  void close() {
    budget.giveBack(size - ToJob.Credit.INITIAL_BYTES);
    size = ToJob.Credit.INITIAL_BYTES;
  }
}
