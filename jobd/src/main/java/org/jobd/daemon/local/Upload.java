package org.jobd.daemon.local;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jobd.jsh.job.Freight;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToJob;
import org.jobd.jsh.wire.ToLauncher;

/**
 * Has a launcher read files, and sends them to a job's scratch directory a few pieces at a time.
 */
final class Upload {
  private static final int PIECE_BYTES = ToLauncher.Fetch.MOST_BYTES;

  /** Pieces under way, if the budget has room; otherwise one. */
  private static final int WINDOW = 8;

  private final LocalServer server;
  private final Client client;
  private final Stint stint;
  private final List<Freight.Item> files;
  private final Function<ByteBuffer, Optional<String>> inspector;
  private final Consumer<String> done;
  private final int window;
  private final LinkSpeeds.Transfer transfer;
  private int file;
  private long offset;
  private int fetching;
  private int unstored;
  private boolean isLong;
  private boolean over;
  private boolean closed;

  /** The callback is told the trouble, if any, once all has been sent. */
  Upload(
      LocalServer server,
      Client client,
      Stint stint,
      List<Freight.Item> files,
      Function<ByteBuffer, Optional<String>> inspector,
      Consumer<String> done) {
    this.server = server;
    this.client = client;
    this.stint = stint;
    this.files = files;
    this.inspector = inspector;
    this.done = done;
    this.window = server.outputBudget.tryTake((WINDOW - 1L) * PIECE_BYTES) ? WINDOW : 1;
    this.transfer = server.linkSpeeds.begin(stint.host(), System.nanoTime());
  }

  /** Asks for more pieces. It reads ahead only in a file whose first piece was not its last. */
  void advance() {
    if (!over && file == files.size()) {
      finish("");
    }
    while (!over && fetching + unstored < window && (fetching == 0 || isLong)) {
      int index = file;
      client.fetch(files.get(index).here(), offset, PIECE_BYTES, piece -> fetched(index, piece));
      offset += PIECE_BYTES;
      fetching++;
    }
  }

  private void fetched(int index, FromLauncher.Fetched piece) {
    fetching--;
    if (!over && index == file) {
      String trouble = whyUnread(files.get(index), piece);
      trouble = trouble.isEmpty() ? inspector.apply(piece.data()).orElse("") : trouble;
      if (!trouble.isEmpty()) {
        finish(trouble);
        return;
      }
      isLong = piece.data().remaining() == PIECE_BYTES;
      if (!isLong) {
        file++;
        offset = 0;
      }
      unstored++;
      stint.send(
          transfer.pack(
              new ToJob.Put(files.get(index).there(), piece.executable(), false, piece.data())));
    }
    advance();
  }

  private static String whyUnread(Freight.Item item, FromLauncher.Fetched piece) {
    return piece.trouble().isEmpty() && piece.kind() == FromLauncher.Fetched.Kind.FILE
        ? ""
        : "cannot put "
            + item.here()
            + ": "
            + (piece.trouble().isEmpty()
                ? "it is not a plain file; pack a directory with tar"
                : piece.trouble().toLowerCase(Locale.ROOT) + "; name a file that you can read");
  }

  void stored() {
    if (--unstored == 0 && over) {
      transfer.end(System.nanoTime());
    }
    advance();
  }

  private void finish(String trouble) {
    over = true;
    done.accept(trouble);
  }

  void close() {
    over = true;
    if (!closed) {
      closed = true;
      server.outputBudget.giveBack((window - 1L) * PIECE_BYTES);
    }
  }
}
