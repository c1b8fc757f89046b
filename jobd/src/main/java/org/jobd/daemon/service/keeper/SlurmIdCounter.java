package org.jobd.daemon.service.keeper;

import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.store.SqliteJobStore;
import org.jobd.jsh.status.SlurmIds;

/**
 * Gives out the ids of a keeper's block of {@link SlurmIds}, and starts again at the block's end.
 */
final class SlurmIdCounter {
  /** srun gives ids to jobs that are not stored, so a new daemon leaves some out. */
  private static final int RESTART_GAP = 1000;

  private final Batch batch;
  private final SqliteJobStore store;
  private long next;

  SlurmIdCounter(Batch batch, SqliteJobStore store) {
    this.batch = batch;
    this.store = store;
  }

  /** Returns the first of so many ids, or nothing if jobs that run or wait hold too many. */
  OptionalLong take(long block, int count) {
    if (next == 0) {
      next = store.nextSlurmId().map(id -> id + RESTART_GAP).orElse(0L);
    }
    if (next < block || next > block + SlurmIds.BLOCK_SIZE + RESTART_GAP) {
      // The block may have been another host's, or the database may be new. So the start varies.
      next =
          block
              + TimeUnit.MILLISECONDS.toMinutes(System.currentTimeMillis())
                  % (SlurmIds.BLOCK_SIZE / 2);
    }
    for (long tried = 0; tried <= SlurmIds.BLOCK_SIZE; tried += count) {
      long first = next + count > block + SlurmIds.BLOCK_SIZE ? block : next;
      next = first + count;
      if (batch.holderOfSlurmIds(first, count).isEmpty()) {
        return OptionalLong.of(first);
      }
    }
    return OptionalLong.empty();
  }
}
