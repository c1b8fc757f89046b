package org.jobd.jsh.caller;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.status.Query;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToLauncher;

/**
 * The process that typed a command. A command ends with one of exit, exec, run, runEverywhere,
 * build and display.
 */
public interface Caller {
  /** The status with which jsh says that it failed itself, and not the job. */
  int FAILURE = 255;

  /** Returns the name of the user that it runs as. */
  String user();

  /** Returns whether it may drain and reload daemons. */
  boolean controlsDaemon();

  default Query.Asker asker() {
    return new Query.Asker(user(), controlsDaemon());
  }

  /**
   * Lets only those through who may run jobs.
   *
   * @throws UsageException if the daemon runs no jobs for it
   */
  void requireJobs();

  Invocation invocation();

  /** Returns whether it has ended or been told to, so that nothing more is worth doing. */
  boolean gone();

  /** Writes to stdout (1) or stderr (2). */
  void write(int fd, ByteBuffer data);

  default void out(String text) {
    write(1, UTF_8.encode(text));
  }

  default void err(String text) {
    write(2, UTF_8.encode(text));
  }

  /** Prints a warning, unless the caller's build has had this one. */
  void warnOnce(String message);

  /** Counts memory that its command will hold. Returns false if there is not so much. */
  boolean reserve(long bytes);

  /** Has it look at a file, as its user. Answers come in the order of asking, or never. */
  void fetch(Bytes path, long offset, int most, Consumer<FromLauncher.Fetched> answer);

  /** Has it ask a file server about these paths, which a job on another host may have written. */
  void revalidate(List<Bytes> paths);

  void exit(int status);

  /** Has the caller become the program. */
  void exec(ToLauncher.Exec program);

  /** Runs a job, joins the caller to its streams, and has the caller end as the job does. */
  void run(Request request);

  /**
   * Runs a job on each of the hosts in its needs, and has the caller end with the largest status.
   */
  void runEverywhere(Request request, boolean gather);

  /** Has the caller run make as its child, and end as that does. */
  void build(Build build);

  /** Makes a screen's lines, now or later. */
  interface Painter {
    void paint(TerminalSize window, Consumer<List<String>> show);
  }

  /** Has the caller's terminal drawn again and again, until the user quits. */
  void display(Painter painter);

  /** Prints one line that starts with the command's name. */
  default void complain(String command, String message) {
    err(command + ": " + Text.printable(message) + "\n");
  }
}
