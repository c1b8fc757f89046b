package org.jobd.daemon.local;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.jobd.jsh.job.Freight;
import org.jobd.jsh.job.Stamp;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToJob;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a shipped job. It sends the files, and keeps all that comes back out of sight
 * until the job has ended: files as the launcher's drafts, and output here.
 */
final class Shipment {
  /** Beyond this, output is passed on, and the job can no longer be run again unseen. */
  private static final int MOST_HELD_BYTES = 1 << 20;

  private static final int FREE_HELD_BYTES = 8 << 10;

  /** Is told how the sending goes. */
  interface Listener {
    /** All is there, and the command is about to run. */
    void launched();

    void aborted(String why);
  }

  private final LocalServer server;
  private final Client client;
  private final Stint stint;
  private final Listener listener;

  /** The user asked for this, and wants its output. A compiler's is only noted. */
  private final boolean forUser;

  private final List<FromJob.Output> held = new ArrayList<>();
  private List<Freight.Item> gets = List.of();
  private @Nullable Upload upload;
  private int heldBytes;
  private int budgetBytes;

  /**
   * How many of the files to get have been announced, and how much of the last is still to come.
   */
  private int announced;

  private long dueBytes;
  private String missing = "";
  private boolean launched;
  private boolean spoke;
  private boolean exposed;
  private boolean closed;

  Shipment(LocalServer server, Client client, Stint stint, boolean forUser, Listener listener) {
    this.forUser = forUser;
    this.server = server;
    this.client = client;
    this.stint = stint;
    this.listener = listener;
  }

  String host() {
    return stint.host();
  }

  /** The inspector sees each piece that is sent, and may find a reason why the job must not run. */
  void send(
      Freight.Files files, List<Stamp> expected, Function<ByteBuffer, Optional<String>> inspector) {
    if (closed) {
      return;
    }
    gets = files.gets();
    upload =
        new Upload(
            server, client, stint, files.puts(), inspector, trouble -> launch(trouble, expected));
    upload.advance();
  }

  private void launch(String trouble, List<Stamp> expected) {
    if (!trouble.isEmpty()) {
      abort(trouble);
    } else if (!closed) {
      stint.send(new ToJob.Go(gets.stream().map(Freight.Item::there).toList(), expected));
      launched = true;
      listener.launched();
    }
  }

  /** It takes effect on a later turn, since placement may be calling. */
  void abort(String why) {
    server
        .services
        .loop()
        .soon(
            () -> {
              if (!closed) {
                listener.aborted(why);
              }
            });
  }

  boolean launched() {
    return launched;
  }

  /** Returns whether the command has ended, and its files are on their way. */
  boolean downloading() {
    return announced > 0;
  }

  /** Returns whether the job has printed anything. */
  boolean spoke() {
    return spoke;
  }

  /** Returns whether the caller has seen nothing of this attempt. */
  boolean unseen() {
    return !exposed;
  }

  void heard(FromJob message) {
    if (message instanceof FromJob.Stored && upload != null) {
      upload.stored();
    } else if (message instanceof FromJob.File file) {
      if (announced == gets.size()) {
        throw new MalformedFrameException("a job sent a file unasked");
      }
      noteIfShort();
      Freight.Item item = gets.get(announced++);
      dueBytes = file.size();
      if (file.trouble().isEmpty()) {
        client.order(new ToLauncher.Draft(item.here(), file.mode() & 0777, forUser));
      } else if (missing.isEmpty()) {
        missing =
            "the job left no file "
                + item.there()
                + " on "
                + host()
                + " ("
                + file.trouble().toLowerCase(Locale.ROOT)
                + ")";
      }
    }
  }

  private void noteIfShort() {
    if (dueBytes != 0 && missing.isEmpty()) {
      missing = gets.get(announced - 1).there() + " could not be read whole on " + host();
    }
  }

  void output(FromJob.Output piece, Runnable delivered) {
    if (announced > 0) {
      dueBytes -= piece.data().remaining();
      client.write(ToLauncher.Write.FILE, piece.data(), delivered);
      return;
    }
    spoke = true;
    if (forUser && !exposed && makeRoom(piece.data().remaining() + ToJob.Credit.FRAME_COST_BYTES)) {
      held.add(piece);
      delivered.run();
    } else if (!forUser) {
      delivered.run();
    } else {
      release();
      client.write(piece.fd(), piece.data(), delivered);
    }
  }

  private boolean makeRoom(int bytes) {
    heldBytes += bytes;
    if (heldBytes <= FREE_HELD_BYTES) {
      return true;
    }
    boolean room = heldBytes <= MOST_HELD_BYTES && server.outputBudget.tryTake(bytes);
    budgetBytes += room ? bytes : 0;
    return room;
  }

  /** Passes on the output that has been held. */
  void release() {
    exposed = true;
    held.forEach(piece -> client.write(piece.fd(), piece.data()));
    held.clear();
  }

  /** Of a job that has succeeded: returns why its files are not all here, or nothing. */
  String shortfall() {
    noteIfShort();
    return missing.isEmpty() && announced < gets.size()
        ? host() + " did not send every file"
        : missing;
  }

  /** Has the drafts renamed, or else removed. */
  void close(boolean keep) {
    if (closed) {
      return;
    }
    closed = true;
    if (announced > 0) {
      client.order(new ToLauncher.Conclude(keep));
    }
    if (upload != null) {
      upload.close();
    }
    server.outputBudget.giveBack(budgetBytes);
  }
}
