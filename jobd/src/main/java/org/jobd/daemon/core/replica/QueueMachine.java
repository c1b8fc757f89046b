package org.jobd.daemon.core.replica;

import io.microraft.statemachine.StateMachine;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.jobd.jsh.text.Bytes;

/**
 * Applies committed entries to the queue's storage. The storage may be ahead of Raft, after a
 * restart or a copy from another controller, and the entries that it holds are then skipped.
 */
final class QueueMachine implements StateMachine {
  /** Stands for a query, which only proves that this controller still leads. */
  static final Object NOTHING = "no query";

  private final QueueStorage queue;
  private final IntSupplier currentTerm;
  private int appliedTerm;
  private boolean hasChangesInLog;

  /** MicroRaft goes on after an entry that could not be applied, but this class must not. */
  private Optional<Exception> failure = Optional.empty();

  QueueMachine(QueueStorage queue, IntSupplier currentTerm) {
    this.queue = queue;
    this.currentTerm = currentTerm;
  }

  /** Returns the term of the last leader whose first entry has been applied. */
  int appliedTerm() {
    return appliedTerm;
  }

  boolean hasChangesInLog() {
    return hasChangesInLog;
  }

  Optional<Exception> failure() {
    return failure;
  }

  @Override
  public Object runOperation(long index, Object operation) {
    requireIntact();
    try {
      if (operation instanceof Operation.NewTerm newTerm) {
        apply(index, new Operation.Piece(true, true, Bytes.EMPTY));
        appliedTerm = newTerm.term();
      } else if (operation instanceof Operation.Piece piece) {
        hasChangesInLog = true;
        apply(index, piece);
      }
    } catch (IOException | RuntimeException e) {
      failure = Optional.of(e);
      requireIntact();
    }
    return NOTHING;
  }

  private void apply(long index, Operation.Piece piece) throws IOException {
    if (index <= queue.appliedIndex()) {
      return;
    }
    byte[] data = piece.data().toArray();
    if (!piece.isLast()) {
      queue.addPiece(index, piece.isFirst(), data);
    } else if (piece.isFirst()) {
      queue.apply(index, data);
    } else {
      byte[] earlier = queue.pieces();
      byte[] whole = Arrays.copyOf(earlier, earlier.length + data.length);
      ByteBuffer.wrap(whole).put(earlier.length, data);
      queue.apply(index, whole);
    }
  }

  private void requireIntact() {
    if (failure.isPresent()) {
      throw new IllegalStateException(failure.get());
    }
  }

  @Override
  public void takeSnapshot(long index, Consumer<Object> chunks) {
    requireIntact();
    hasChangesInLog = false;
    chunks.accept(LogCodec.EMPTY_CHUNK);
  }

  @Override
  public void installSnapshot(long index, List<Object> chunks) {
    if (queue.appliedIndex() < index) {
      failure =
          Optional.of(new IOException("its copy of the jobs is missing, or older than its log"));
    }
  }

  @Override
  public Object getNewTermOperation() {
    return new Operation.NewTerm(currentTerm.getAsInt());
  }
}
