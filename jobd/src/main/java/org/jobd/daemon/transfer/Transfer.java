package org.jobd.daemon.transfer;

import java.nio.ByteBuffer;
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
 * The file transfer of one shipped attempt. Uploads the inputs, and hides the results from the user
 * until they are delivered: files are kept under temporary names, and output is kept in memory.
 */
public final class Transfer {
  /**
   * What all transfers of a daemon share: the memory for their buffers, and the estimates of link
   * speeds.
   */
  public record Resources(MemoryBudget memory, LinkSpeeds linkSpeeds) {}

  /** What happens to the command's stdout and stderr. */
  public enum OutputMode {
    /** Output is held, and passed on at the end. Used for {@code --put} and {@code --get}. */
    HELD,
    /** Output is discarded; only the fact that there was some is kept. Used for compiles. */
    DROPPED
  }

  private final Resources resources;
  private final Launcher launcher;
  private final String host;
  private final JobPort command;
  private final OutputMode output;
  private final Consumer<Event> events;
  private final HeldOutput held;
  private List<TransferSpec.FileMapping> resultFiles = List.of();
  private List<FileStamp> expectedStamps = List.of();
  private @Nullable Upload upload;

  /** The number of result files that the host has begun to send. */
  private int announcedFiles;

  /** The bytes of the current result file that have yet to arrive. */
  private long remainingFileBytes;

  private Optional<String> downloadError = Optional.empty();
  private boolean hasOutput;
  private boolean outputShown;
  private boolean closed;

  public Transfer(
      Resources resources,
      Launcher launcher,
      String host,
      JobPort command,
      OutputMode output,
      Consumer<Event> events) {
    this.resources = resources;
    this.launcher = launcher;
    this.host = host;
    this.command = command;
    this.output = output;
    this.events = events;
    this.held = new HeldOutput(resources.memory, launcher);
  }

  public String host() {
    return host;
  }

  /**
   * Starts uploading the input files.
   *
   * @param stamps the command starts only if the files on its host match these stamps
   * @param inspector sees each piece, and may return a reason why the command must not run
   */
  public void upload(
      TransferSpec.Files files,
      List<FileStamp> stamps,
      Function<ByteBuffer, Optional<String>> inspector) {
    if (!closed) {
      resultFiles = files.gets();
      expectedStamps = stamps;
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

  /** Fails the upload, because the input has turned out to be unfit to ship. */
  public void abort(String cause) {
    report(new Event.UploadFailed(cause));
  }

  private void report(Event event) {
    if (!closed) {
      events.accept(event);
    }
  }

  /** Lets the command run, once its files have been uploaded. */
  public void run() {
    command.send(
        new ToJob.Go(
            resultFiles.stream().map(TransferSpec.FileMapping::scratchPath).toList(),
            expectedStamps));
  }

  public void received(FromJob message) {
    if (message instanceof FromJob.Stored && upload != null) {
      upload.stored();
    } else if (message instanceof FromJob.FileFollows file) {
      beginFile(file);
    }
  }

  private void beginFile(FromJob.FileFollows file) {
    if (announcedFiles == resultFiles.size()) {
      throw new MalformedFrameException("a job sent a file unasked");
    }
    checkFileComplete();
    TransferSpec.FileMapping item = resultFiles.get(announcedFiles++);
    remainingFileBytes = file.size();
    if (file.error().isEmpty()) {
      launcher.order(
          new ToLauncher.OpenTemporary(
              item.callerPath(), file.mode() & 0777, output == OutputMode.HELD));
    } else if (downloadError.isEmpty()) {
      downloadError =
          Optional.of(
              "the job left no file "
                  + item.scratchPath()
                  + " on "
                  + host
                  + " ("
                  + file.error().get().toLowerCase(Locale.ROOT)
                  + ")");
    }
    report(new Event.DownloadBegan());
  }

  private void checkFileComplete() {
    if (remainingFileBytes != 0 && downloadError.isEmpty()) {
      downloadError =
          Optional.of(
              resultFiles.get(announcedFiles - 1).scratchPath()
                  + " could not be read whole on "
                  + host);
    }
  }

  /** Accepts a piece of the command's output or, once a result file has begun, of that file. */
  public void output(FromJob.Output piece, Runnable delivered) {
    if (announcedFiles > 0) {
      remainingFileBytes -= piece.data().remaining();
      launcher.write(ToLauncher.Write.FILE, piece.data(), delivered);
      return;
    }
    hasOutput = true;
    if (output == OutputMode.DROPPED) {
      delivered.run();
    } else if (!outputShown && held.tryAdd(piece)) {
      delivered.run();
    } else {
      showOutput();
      launcher.write(piece.fd(), piece.data(), delivered);
      report(new Event.EffectsShown());
    }
  }

  private void showOutput() {
    outputShown = true;
    held.show();
  }

  /** Returns the exit event, which says whether there was output and whether a file is missing. */
  public Event exited(Result result) {
    checkFileComplete();
    return new Event.Exited(
        result,
        hasOutput,
        downloadError.or(
            () ->
                announcedFiles < resultFiles.size()
                    ? Optional.of(host + " did not send every file")
                    : Optional.empty()));
  }

  /** Passes on the held output, and has the result files renamed into place or removed. */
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
    if (announcedFiles > 0) {
      launcher.order(new ToLauncher.CommitFiles(keepFiles));
    }
    if (upload != null) {
      upload.close();
    }
    held.close();
  }
}
