package org.jobd.daemon.sensor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Optional;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.text.Text;

/**
 * Runs the shell commands of jobd.conf as the daemon's user, with limits on time and output, and
 * without blocking the event loop.
 */
public final class ScriptRunner {
  private static final int TIMEOUT_SECONDS = 5;

  /**
   * Wraps a script in timeout(1), which creates a process group and kills it at the deadline even
   * if this JVM has died. If the script ends sooner, the wrapper kills whatever is left in the
   * group.
   */
  private static final String TIMEOUT_WRAPPER =
      "exec 3<&0; timeout -s KILL "
          + TIMEOUT_SECONDS
          + " /bin/sh -c \"$0\" <&3 3<&- & wait $!; status=$?; kill -KILL -$! 2>&-; exit $status";

  private static final int MAX_OUTPUT_BYTES = 128 << 10;
  private static final int MAX_WAITING = 4096;
  private static final long POLL_MILLIS = 10;

  /**
   * How a script ended.
   *
   * @param status the exit status, or -1 if the script did not exit by itself
   * @param error what went wrong, worded to follow the script's name; empty if the status is 0
   */
  public record ScriptResult(int status, String output, Optional<String> error) {
    static ScriptResult failure(String error) {
      return new ScriptResult(-1, "", Optional.of(error));
    }
  }

  private final EventLoop loop;
  private final ThreadPoolExecutor threads;

  public ScriptRunner(EventLoop loop, int maxConcurrent) {
    this.loop = loop;
    threads =
        new ThreadPoolExecutor(
            maxConcurrent,
            maxConcurrent,
            5,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(MAX_WAITING),
            work -> EventLoop.daemonThread("script", work));
    threads.allowCoreThreadTimeOut(true);
  }

  /** The callback runs on the event loop. */
  public void run(String command, String input, Consumer<ScriptResult> done) {
    Consumer<ScriptResult> report = result -> loop.soon(() -> done.accept(result));
    try {
      threads.execute(() -> report.accept(run(command, input)));
    } catch (RejectedExecutionException e) {
      report.accept(ScriptResult.failure("has too many calls waiting"));
    }
  }

  private static ScriptResult run(String command, String input) {
    try {

      Process process =
          new ProcessBuilder("/bin/sh", "-c", TIMEOUT_WRAPPER, command)
              .directory(new File("/"))
              .start();
      if (input.isEmpty()) {
        process.getOutputStream().close();
      } else {
        EventLoop.daemonThread("script input", () -> writeInput(process, input)).start();
      }
      return awaitResult(process);
    } catch (IOException | InterruptedException e) {
      return ScriptResult.failure("cannot be run: " + e.getMessage());
    }
  }

  private static void writeInput(Process process, String input) {
    try (OutputStream stdin = process.getOutputStream()) {
      stdin.write(input.getBytes(UTF_8));
    } catch (IOException expected) {
      // A script need not read its input.
    }
  }

  /**
   * Never blocks in a read, because a background child of the script could keep the pipe open for
   * ever.
   */
  private static ScriptResult awaitResult(Process process)
      throws IOException, InterruptedException {
    long startMillis = EventLoop.millis();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    try (InputStream stdout = process.getInputStream();
        InputStream stderr = process.getErrorStream()) {
      for (boolean ended = false; !ended; ) {
        ended = process.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS);
        out.writeBytes(stdout.readNBytes(stdout.available()));
        err.writeBytes(stderr.readNBytes(stderr.available()));
        if (out.size() + err.size() > MAX_OUTPUT_BYTES) {
          process.descendants().forEach(ProcessHandle::destroyForcibly);
          return ScriptResult.failure("printed over 128 KiB");
        }
      }
    }
    int status = process.exitValue();
    if (status != 0 && EventLoop.millis() - startMillis >= TIMEOUT_SECONDS * 1000L - 100) {
      return ScriptResult.failure("did not end within " + TIMEOUT_SECONDS + " s");
    }
    String stderrExcerpt =
        err.size() == 0
            ? ""
            : " (" + Text.printable(Text.shorten(err.toString(UTF_8).strip(), 200)) + ")";
    return new ScriptResult(
        status,
        out.toString(UTF_8),
        status == 0
            ? Optional.empty()
            : Optional.of("ended with status " + status + stderrExcerpt));
  }
}
