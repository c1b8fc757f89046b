package org.jobd.daemon.core.replica;

import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A controller's copy of the jobs. It records the index of the last log entry that it holds, in one
 * transaction with that entry's effect. A crash may lose the entries since the last {@link #sync}.
 */
public interface QueueStorage {
  /** A file with the whole state as of one entry. Two copies of one state may differ in bytes. */
  record Copy(long index, long sizeBytes) {}

  long appliedIndex();

  /** Keeps a piece of a change that has more pieces. A first piece replaces those that are kept. */
  void addPiece(long index, boolean isFirst, byte[] piece) throws IOException;

  /** Returns the kept pieces, joined. */
  byte[] pieces() throws IOException;

  /** Applies a whole change, which may be empty, and drops any kept pieces. */
  void apply(long index, byte[] change) throws IOException;

  /** Makes the state durable, as of this entry if it holds no later one. */
  void sync(long index) throws IOException;

  /**
   * Makes a copy without blocking, in place of any earlier one. The callback gets none on failure.
   */
  void makeCopy(Consumer<Optional<Copy>> done);

  byte[] readCopy(long offset, int maxBytes) throws IOException;

  void deleteCopy() throws IOException;

  /** Stores a piece of another controller's copy. The offset 0 begins a new one. */
  void receiveCopy(long offset, byte[] piece) throws IOException;

  /** Durably replaces the state with the copy that has been received. */
  void installCopy() throws IOException;
}
