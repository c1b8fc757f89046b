package org.jobd.daemon.transfer;

import java.util.ArrayList;
import java.util.List;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;

/** The output of an attempt that may yet be thrown away. It is kept in memory, up to a limit. */
final class HeldOutput {
  private static final int MAX_BYTES = 1 << 20;
  private static final int UNBUDGETED_BYTES = 8 << 10;

  private final MemoryBudget memory;
  private final Launcher launcher;
  private final List<FromJob.Output> pieces = new ArrayList<>();
  private int heldBytes;
  private int budgetBytes;

  HeldOutput(MemoryBudget memory, Launcher launcher) {
    this.memory = memory;
    this.launcher = launcher;
  }

  /** Returns false, and does not keep the piece, if there is no room for it. */
  boolean tryAdd(FromJob.Output piece) {
    int cost = piece.data().remaining() + ToJob.Credit.FRAME_COST_BYTES;
    heldBytes += cost;
    if (heldBytes > UNBUDGETED_BYTES) {
      if (heldBytes > MAX_BYTES || !memory.tryTake(cost)) {
        return false;
      }
      budgetBytes += cost;
    }
    pieces.add(piece);
    return true;
  }

  /** Has the launcher print all that is held. */
  void show() {
    pieces.forEach(piece -> launcher.write(piece.fd(), piece.data(), null));
    pieces.clear();
  }

  void close() {
    memory.giveBack(budgetBytes);
    budgetBytes = 0;
  }
}
