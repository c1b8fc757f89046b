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
  private static final int WINDOW = 8;

  private final MemoryBudget memory;
  private final Launcher client;
  private final JobPort command;
  private final List<TransferSpec.FileMapping> files;
  private final Function<ByteBuffer, Optional<String>> inspector;
  private final Consumer<Optional<String>> done;
  private final int window;
  private final LinkSpeeds.Measurement transfer;
  private int file;
  private long offset;
  private int fetching;
  private int unstored;
  private boolean isLong;
  private boolean over;

  /** {@code done} gets empty once everything has been sent, or else the reason for failure. */
  Upload(
      MemoryBudget memory,
      LinkSpeeds.Measurement transfer,
      Launcher client,
      JobPort command,
      List<TransferSpec.FileMapping> files,
      Function<ByteBuffer, Optional<String>> inspector,
      Consumer<Optional<String>> done) {
    this.memory = memory;
    this.client = client;
    this.command = command;
    this.files = files;
    this.inspector = inspector;
    this.done = done;
    this.window = memory.tryTake((WINDOW - 1L) * PIECE_BYTES) ? WINDOW : 1;
    this.transfer = transfer;
  }

  /** Asks the launcher for more pieces. Reads ahead only in a file whose first piece was full. */
  void advance() {
    if (!over && file == files.size()) {
      finish(Optional.empty());
    }
    while (!over && fetching + unstored < window && (fetching == 0 || isLong)) {
      int index = file;
      client.fetch(
          files.get(index).callerPath(), offset, PIECE_BYTES, piece -> fetched(index, piece));
      offset += PIECE_BYTES;
      fetching++;
    }
  }

  private void fetched(int index, FromLauncher.Fetched piece) {
    fetching--;
    if (!over && index == file) {
      Optional<String> error =
          whyUnread(files.get(index), piece).or(() -> inspector.apply(piece.data()));
      if (error.isPresent()) {
        finish(error);
        return;
      }
      isLong = piece.data().remaining() == PIECE_BYTES;
      if (!isLong) {
        file++;
        offset = 0;
      }
      unstored++;
      command.send(
          transfer.pack(
              new ToJob.Put(
                  files.get(index).scratchPath(), piece.executable(), false, piece.data())));
    }
    advance();
  }

  private static Optional<String> whyUnread(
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
    if (--unstored == 0 && over) {
      transfer.end(System.nanoTime());
    }
    advance();
  }

  private void finish(Optional<String> error) {
    over = true;
    done.accept(error);
  }

  void close() {
    over = true;
    memory.giveBack((window - 1L) * PIECE_BYTES);
  }
}
