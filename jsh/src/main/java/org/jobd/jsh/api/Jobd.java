package org.jobd.jsh.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.jsh.wire.JsonObjects;

/**
 * The cluster, as this user's {@code jsh} and {@code jobctl} see it. It holds no connection, and
 * any number of threads may share one.
 *
 * <p>Each call starts one of those programs: the one beside this jar, or else the one in {@code
 * PATH}. A call that is interrupted ends that program, and with it an attached job.
 */
public final class Jobd {
  private static final int FAILURE = 255;

  private final Map<String, String> environment;

  private Jobd(Map<String, String> environment) {
    this.environment = environment;
  }

  /** Returns the daemon that {@code jsh} would use. */
  public static Jobd local() {
    return new Jobd(Map.of());
  }

  /** Returns the daemon behind a {@code jobd.sock}. */
  public static Jobd at(Path socket) {
    return new Jobd(Map.of("JOBD_SOCKET", socket.toAbsolutePath().toString()));
  }

  /**
   * Runs a command on the best host, and waits for it. No stream is closed, and one that is given
   * for both outputs gets them in order. Input is read ahead, on a thread that may stay in one read
   * after this has returned.
   *
   * @return its exit status, where 128 + N stands for signal N
   * @throws JobdException if it could not be run, or its host was lost
   * @throws IOException if one of the streams fails
   */
  public int run(Command command, InputStream in, OutputStream out, OutputStream err)
      throws IOException, InterruptedException {
    Launcher.Ending ending =
        Launcher.run(command.toRun(environment).redirectErrorStream(out.equals(err)), in, out, err);
    // The job may have left its own last line unfinished.
    int complaint = ending.lastLine().indexOf("jsh: ");
    if (ending.status() == FAILURE && complaint >= 0) {
      throw new JobdException(ending.lastLine().substring(complaint));
    }
    return ending.status();
  }

  /**
   * Queues a detached job.
   *
   * @return its id, such as {@code 17@eagle}, once it is on disk
   * @throws JobdException if it is refused
   */
  public String submit(Command command) throws IOException, InterruptedException {
    return output(command.toSubmit(environment)).strip();
  }

  /**
   * Waits for a job to end, also through a restart of the daemon.
   *
   * @return the largest status of its tasks; 255 if it was lost or never ran
   * @throws JobdException if there is no such job, or the daemon has gone and does not come back
   */
  public int waitFor(String id) throws IOException, InterruptedException {
    while (true) {
      int status =
          Launcher.run(
                  jobctl("wait", "--", id),
                  InputStream.nullInputStream(),
                  OutputStream.nullOutputStream(),
                  OutputStream.nullOutputStream())
              .status();
      // jobctl's own failures have this status too.
      if (status != FAILURE && status != 2) {
        return status;
      }
      if (!Set.of("queued", "running")
          .contains(
              JsonObjects.read(output(jobctl("show", "--json", "--", id))).get(0).get("state"))) {
        return status;
      }
    }
  }

  /**
   * Has a job ended, without waiting for that. One that has ended already is left as it is.
   *
   * @throws JobdException if there is no such job, or it is another user's
   */
  public void cancel(String id) throws IOException, InterruptedException {
    output(jobctl("cancel", "--", id));
  }

  /** Returns every listed host, in the order of {@code jobd.hosts}. */
  public List<Host> hosts() throws IOException, InterruptedException {
    return JsonObjects.read(output(jobctl("hosts", "--json"))).stream().map(Host::new).toList();
  }

  private ProcessBuilder jobctl(String... words) {
    return Launcher.builder(
        Stream.concat(Stream.of("jobctl"), Stream.of(words)).toList(), environment);
  }

  private static String output(ProcessBuilder call) throws IOException, InterruptedException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Launcher.Ending ending =
        Launcher.run(call, InputStream.nullInputStream(), out, OutputStream.nullOutputStream());
    if (ending.status() != 0) {
      throw new JobdException(ending.lastLine());
    }
    return out.toString(UTF_8);
  }
}
