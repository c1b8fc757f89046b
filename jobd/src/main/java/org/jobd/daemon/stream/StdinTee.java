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

/** Reads a launcher's stdin for many jobs: a piece at a time, at the pace of the slowest. */
final class StdinTee {
  private final Consumer<ToLauncher> launcher;

  /** The hosts that have not ended, and those of them that have yet to take the present piece. */
  private final Set<String> readers;

  private final Set<String> behind = new HashSet<>();

  private ToJob.@Nullable Input piece;
  private long totalBytes;
  private boolean asked;

  StdinTee(Collection<String> hosts, Consumer<ToLauncher> launcher) {
    this.launcher = launcher;
    this.readers = new HashSet<>(hosts);
  }

  /** Asks for the next piece, if it is time to. */
  void ask() {
    if (!asked
        && behind.isEmpty()
        && !readers.isEmpty()
        && (piece == null || piece.data().hasRemaining())) {
      asked = true;
      launcher.accept(new ToLauncher.Read(false));
    }
  }

  /** Returns what every job that runs is to be sent. */
  ToJob.Input arrived(ByteBuffer data) {
    if (!asked) {
      throw new MalformedFrameException("stdin was sent unasked");
    }
    asked = false;
    totalBytes += data.remaining();
    behind.addAll(readers);
    piece = new ToJob.Input(true, data);
    return piece;
  }

  /** Returns what a job that starts late has missed, which is never more than the first piece. */
  Optional<ToJob.Input> missed() {
    return Optional.ofNullable(piece);
  }

  void taken(String host, long bytes) {
    if (bytes == totalBytes && behind.remove(host)) {
      ask();
    }
  }

  void ended(String host) {
    readers.remove(host);
    behind.remove(host);
    ask();
  }
}
