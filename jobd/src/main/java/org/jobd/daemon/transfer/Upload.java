package org.jobd.daemon.transfer;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToJob;
import org.jobd.jsh.wire.ToLauncher;

/**
 * The upload of a job's input files: the launcher reads them, and they are sent to the scratch
 * directory a few pieces at a time.
 */
final class Upload {
  private static final int PIECE_BYTES = ToLauncher.Fetch.MAX_BYTES;

  /** The most pieces in transit. The limit is one piece if the memory budget has no room. */
  private static final int MAX_WINDOW_PIECES = 8;

  private final MemoryBudget memory;
  private final Launcher launcher;
  private final JobPort command;
  private final List<TransferSpec.FileMapping> files;
  private final Function<ByteBuffer, Optional<String>> inspector;
  private final Consumer<Optional<String>> done;
  private final int windowPieces;
  private final LinkSpeeds.Measurement measurement;
  private int fileIndex;
  private long offset;
  private int pendingFetches;
  private int unacknowledgedPieces;
  private boolean readingAhead;
  private boolean finished;

  /** {@code done} gets empty once everything has been sent, or else the reason for failure. */
  Upload(
      MemoryBudget memory,
      LinkSpeeds.Measurement measurement,
      Launcher launcher,
      JobPort command,
      List<TransferSpec.FileMapping> files,
      Function<ByteBuffer, Optional<String>> inspector,
      Consumer<Optional<String>> done) {
    this.memory = memory;
    this.launcher = launcher;
    this.command = command;
    this.files = files;
    this.inspector = inspector;
    this.done = done;
    this.windowPieces =
        memory.tryTake((MAX_WINDOW_PIECES - 1L) * PIECE_BYTES) ? MAX_WINDOW_PIECES : 1;
    this.measurement = measurement;
  }

  /** Asks the launcher for more pieces. Reads ahead only in a file whose first piece was full. */
  void advance() {
    if (!finished && fileIndex == files.size()) {
      finish(Optional.empty());
    }
    while (!finished
        && pendingFetches + unacknowledgedPieces < windowPieces
        && (pendingFetches == 0 || readingAhead)) {
      int index = fileIndex;
      launcher.fetch(
          files.get(index).callerPath(), offset, PIECE_BYTES, piece -> fetched(index, piece));
      offset += PIECE_BYTES;
      pendingFetches++;
    }
  }

  private void fetched(int index, FromLauncher.Fetched piece) {
    pendingFetches--;
    if (!finished && index == fileIndex) {
      Optional<String> error =
          whyUnreadable(files.get(index), piece).or(() -> inspector.apply(piece.data()));
      if (error.isPresent()) {
        finish(error);
        return;
      }
      readingAhead = piece.data().remaining() == PIECE_BYTES;
      if (!readingAhead) {
        fileIndex++;
        offset = 0;
      }
      unacknowledgedPieces++;
      command.send(
          measurement.compressIfUseful(
              new ToJob.Put(
                  files.get(index).scratchPath(), piece.executable(), false, piece.data())));
    }
    advance();
  }

  private static Optional<String> whyUnreadable(
      TransferSpec.FileMapping item, FromLauncher.Fetched piece) {
    return piece.error().isEmpty() && piece.kind() == FromLauncher.Fetched.Kind.FILE
        ? Optional.empty()
        : Optional.of(
            "cannot put "
                + item.callerPath()
                + ": "
                + (piece.error().isEmpty()
                    ? "it is not a plain file; pack a directory with tar"
                    : piece.error().get().toLowerCase(Locale.ROOT)
                        + "; name a file that you can read"));
  }

  void stored() {
    if (--unacknowledgedPieces == 0 && finished) {
      measurement.end(System.nanoTime());
    }
    advance();
  }

  private void finish(Optional<String> error) {
    finished = true;
    done.accept(error);
  }

  void close() {
    finished = true;
    memory.giveBack((windowPieces - 1L) * PIECE_BYTES);
  }
}
