package org.jobd.daemon.transfer;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.core.attached.Event;
import org.jobd.daemon.io.MemoryBudget;
import org.jobd.daemon.launcher.Launcher;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.process.FileStamp;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToJob;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/**
 * The files of one shipped attempt. It sends the inputs, and keeps all that comes back out of the
 * caller's sight until it is delivered: files under temporary names, and output in memory.
 */
public final class Transfer {
  /**
   * What all shipments of a daemon share: memory for what they hold, and what is known of the
   * links.
   */
  public record Resources(MemoryBudget memory, LinkSpeeds linkSpeeds) {}

  /** What becomes of the command's stdout and stderr. */
  public enum Output {
    /** They are passed on in the end, as for {@code --put} and {@code --get}. */
    HELD,
    /** It only matters whether there are any, as for a compile. */
    DROPPED
  }

  /** Beyond this, output is passed on, and the job can no longer be run again unseen. */
  private static final int MOST_HELD_BYTES = 1 << 20;

  private static final int FREE_HELD_BYTES = 8 << 10;

  private final Resources resources;
  private final Launcher launcher;
  private final String host;
  private final JobPort command;
  private final Output output;
  private final Consumer<Event> events;
  private final List<FromJob.Output> held = new ArrayList<>();
  private List<TransferSpec.Item> gets = List.of();
  private List<FileStamp> expected = List.of();
  private @Nullable Upload upload;
  private int heldBytes;
  private int budgetBytes;

  /**
   * How many of the files to get have been announced, and how much of the last is still to come.
   */
  private int announced;

  private long dueBytes;
  private Optional<String> missing = Optional.empty();
  private boolean printed;
  private boolean shown;
  private boolean closed;

  public Transfer(
      Resources resources,
      Launcher launcher,
      String host,
      JobPort command,
      Output output,
      Consumer<Event> events) {
    this.resources = resources;
    this.launcher = launcher;
    this.host = host;
    this.command = command;
    this.output = output;
    this.events = events;
  }

  public String host() {
    return host;
  }

  /**
   * Sends the files to put.
   *
   * @param stamps the command starts only if these hold on its host
   * @param inspector sees each piece, and may find a reason why the command must not run
   */
  public void upload(
      TransferSpec.Files files,
      List<FileStamp> stamps,
      Function<ByteBuffer, Optional<String>> inspector) {
    if (!closed) {
      gets = files.gets();
      expected = stamps;
      upload =
          new Upload(
              resources.memory,
              resources.linkSpeeds.begin(host, System.nanoTime()),
              launcher,
              command,
              files.puts(),
              inspector,
              error ->
                  report(error.<Event>map(Event.UploadFailed::new).orElse(new Event.Uploaded())));
      upload.advance();
    }
  }

  /** Its input turns out to be unfit to send. */
  public void abort(String cause) {
    report(new Event.UploadFailed(cause));
  }

  private void report(Event event) {
    if (!closed) {
      events.accept(event);
    }
  }

  /** Lets the command run, now that its files are there. */
  public void run() {
    command.send(new ToJob.Go(gets.stream().map(TransferSpec.Item::there).toList(), expected));
  }

  public void received(FromJob message) {
    if (message instanceof FromJob.Stored && upload != null) {
      upload.stored();
    } else if (message instanceof FromJob.File file) {
      beginFile(file);
    }
  }

  private void beginFile(FromJob.File file) {
    if (announced == gets.size()) {
      throw new MalformedFrameException("a job sent a file unasked");
    }
    noteIfShort();
    TransferSpec.Item item = gets.get(announced++);
    dueBytes = file.size();
    if (file.error().isEmpty()) {
      launcher.order(
          new ToLauncher.CreateFile(item.here(), file.mode() & 0777, output == Output.HELD));
    } else if (missing.isEmpty()) {
      missing =
          Optional.of(
              "the job left no file "
                  + item.there()
                  + " on "
                  + host
                  + " ("
                  + file.error().get().toLowerCase(Locale.ROOT)
                  + ")");
    }
    report(new Event.DownloadBegan());
  }

  private void noteIfShort() {
    if (dueBytes != 0 && missing.isEmpty()) {
      missing =
          Optional.of(gets.get(announced - 1).there() + " could not be read whole on " + host);
    }
  }

  /** Takes a piece of the command's output or, once a file has been announced, of that file. */
  public void output(FromJob.Output piece, Runnable delivered) {
    if (announced > 0) {
      dueBytes -= piece.data().remaining();
      launcher.write(ToLauncher.Write.FILE, piece.data(), delivered);
      return;
    }
    printed = true;
    if (output == Output.DROPPED) {
      delivered.run();
    } else if (!shown && makeRoom(piece.data().remaining() + ToJob.Credit.FRAME_COST_BYTES)) {
      held.add(piece);
      delivered.run();
    } else {
      showOutput();
      launcher.write(piece.fd(), piece.data(), delivered);
      report(new Event.EffectsShown());
    }
  }

  private boolean makeRoom(int bytes) {
    heldBytes += bytes;
    if (heldBytes <= FREE_HELD_BYTES) {
      return true;
    }
    boolean room = heldBytes <= MOST_HELD_BYTES && resources.memory.tryTake(bytes);
    budgetBytes += room ? bytes : 0;
    return room;
  }

  private void showOutput() {
    shown = true;
    held.forEach(piece -> launcher.write(piece.fd(), piece.data(), null));
    held.clear();
  }

  /** Returns the event for the command's end, with what has and has not come back. */
  public Event exited(Result result) {
    noteIfShort();
    return new Event.Exited(
        result,
        printed,
        missing.or(
            () ->
                announced < gets.size()
                    ? Optional.of(host + " did not send every file")
                    : Optional.empty()));
  }

  /** Passes on the output, and has the files renamed into place or removed. */
  public void deliver(boolean keepFiles) {
    showOutput();
    close(keepFiles);
  }

  /** Drops whatever has not been delivered. */
  public void discard() {
    close(false);
  }

  private void close(boolean keepFiles) {
    if (closed) {
      return;
    }
    closed = true;
    if (announced > 0) {
      launcher.order(new ToLauncher.CommitFiles(keepFiles));
    }
    if (upload != null) {
      upload.close();
    }
    resources.memory.giveBack(budgetBytes);
  }
}
