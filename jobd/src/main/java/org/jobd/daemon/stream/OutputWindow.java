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
  private int sizeBytes = ToJob.Credit.INITIAL_BYTES;
  private int usedBytes;
  private int deliveredBytes;

  OutputWindow(MemoryBudget budget) {
    this.budget = budget;
  }

  /** Counts a piece of output against the window, and returns its cost in bytes. */
  int receive(int bytes) {
    if (usedBytes + bytes > sizeBytes) {
      throw new MalformedFrameException("a job sent more output than it had credit for");
    }
    int cost = bytes + ToJob.Credit.FRAME_COST_BYTES;
    usedBytes += cost;
    return cost;
  }

  /** Records that a piece has reached the launcher. Returns the credit to send, or 0. */
  int deliver(int cost) {
    deliveredBytes += cost;
    if (deliveredBytes < sizeBytes / 2) {
      return 0;
    }
    int growth = sizeBytes < MAX_BYTES && budget.tryTake(sizeBytes) ? sizeBytes : 0;
    int credit = deliveredBytes + growth;
    sizeBytes += growth;
    usedBytes -= deliveredBytes;
    deliveredBytes = 0;
    return credit;
  }

  void close() {
    budget.giveBack(sizeBytes - ToJob.Credit.INITIAL_BYTES);
    sizeBytes = ToJob.Credit.INITIAL_BYTES;
  }
}
