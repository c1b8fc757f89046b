package org.jobd.daemon.stream;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToJob;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/** Copies a launcher's stdin to several tasks, at the pace of the slowest task. */
final class StdinTee {
  private final Consumer<ToLauncher> launcher;

  /** The tasks that have not ended. */
  private final Set<String> readers;

  /** The readers that have yet to take the current piece. */
  private final Set<String> laggingReaders = new HashSet<>();

  private ToJob.@Nullable Input piece;
  private long totalBytes;
  private boolean readPending;

  StdinTee(Collection<String> tasks, Consumer<ToLauncher> launcher) {
    this.launcher = launcher;
    this.readers = new HashSet<>(tasks);
  }

  /** Asks the launcher for the next piece, once every reader has taken the current one. */
  void requestPiece() {
    if (!readPending
        && laggingReaders.isEmpty()
        && !readers.isEmpty()
        && (piece == null || piece.data().hasRemaining())) {
      readPending = true;
      launcher.accept(new ToLauncher.Read(false));
    }
  }

  /** Returns the message to send to every running task. */
  ToJob.Input arrived(ByteBuffer data) {
    if (!readPending) {
      throw new MalformedFrameException("stdin was sent unasked");
    }
    readPending = false;
    totalBytes += data.remaining();
    laggingReaders.addAll(readers);
    piece = new ToJob.Input(true, data);
    return piece;
  }

  /** Returns the input that a late-starting task has missed, which is at most the first piece. */
  Optional<ToJob.Input> missedInput() {
    return Optional.ofNullable(piece);
  }

  void taken(String task, long bytes) {
    if (bytes == totalBytes && laggingReaders.remove(task)) {
      requestPiece();
    }
  }

  void ended(String task) {
    readers.remove(task);
    laggingReaders.remove(task);
    requestPiece();
  }
}
