package org.jobd.jsh.caller;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jobd.jsh.host.HostSurvey;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.TaskSet;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToLauncher;

/**
 * The launcher process that sent a command to the daemon. Every command ends by calling one of
 * exit, exec, execInTurn, run, runTasks, build and display.
 */
public interface Caller {
  /** The exit status for a failure of jsh itself, as opposed to a failure of the job. */
  int FAILURE = 255;

  /** Returns the name of the caller's user. */
  String user();

  long uid();

  /** Returns whether the caller may drain and reload daemons. */
  boolean mayControlDaemon();

  default Query.Requester requester() {
    return new Query.Requester(user(), mayControlDaemon());
  }

  /**
   * Checks that the caller may run jobs.
   *
   * @throws UsageException if the daemon runs no jobs for the caller's user
   */
  void checkMayRunJobs();

  Invocation invocation();

  /** Returns whether the caller has ended or been told to end, so that work for it can stop. */
  boolean isGone();

  /** Runs an action once the caller's process has ended, however that comes about. */
  void whenGone(Runnable action);

  /** Has the caller read the next piece of its stdin. An empty piece is the end. */
  void readInput(Consumer<ByteBuffer> answer);

  /** Writes to stdout (1) or stderr (2). */
  void write(int fd, ByteBuffer data);

  default void out(String text) {
    write(1, UTF_8.encode(text));
  }

  default void err(String text) {
    write(2, UTF_8.encode(text));
  }

  /** Tells the caller how to carry on at the next daemon, and has it write a piece of output. */
  void setResume(ToLauncher.Resume resume);

  /** Runs an action after a delay, unless the caller has gone by then. */
  void after(long millis, Runnable action);

  /** Prints a warning, unless the caller's build has already printed the same warning. */
  void warnOnce(String message);

  /** Charges the daemon's memory budget for this command. Returns false if too little is left. */
  boolean reserveMemory(long bytes);

  /**
   * Has the caller examine and read a file, with its own permissions. Answers come in the order of
   * the requests, but may never come.
   */
  void fetch(Bytes path, long offset, int maxBytes, Consumer<FromLauncher.Fetched> answer);

  /** Has the caller resolve the symbolic links in the path of a file that exists. */
  void realPath(Bytes path, Consumer<Bytes> answer);

  /** Finds out how each host that is up could work for a build in the caller's directory. */
  void surveyHosts(Bytes compiler, Consumer<Map<String, HostSurvey>> answer);

  /** Counts a line that runs in place, for the summary of the caller's build. */
  void recordInPlace(String why);

  /** Has the caller refresh its cache of paths that a job on another host may have written. */
  void revalidate(List<Bytes> paths);

  void exit(int status);

  /** Replaces the caller's process with the program. */
  void exec(ToLauncher.Exec program);

  /** Like {@link #exec}, but where jmake has raised -j the program first waits for its turn. */
  void execInTurn(Program program);

  /** Runs a job, joins the caller to its streams, and has the caller end as the job does. */
  void run(Request request);

  /** Runs a job of several tasks. The caller exits with the largest status. */
  void runTasks(Request request, TaskSet tasks);

  /** Has the caller run make as its child, and end as make does. */
  void build(Build build);

  /** Produces the lines of one screen, at once or later. */
  interface Painter {
    void paint(TerminalSize window, Consumer<List<String>> show);
  }

  /** Redraws the caller's terminal repeatedly, until the user quits. */
  void display(Painter painter);

  /** Prints one line on stderr, prefixed with the command's name. */
  default void printError(String command, String message) {
    err(errorLine(command, message));
  }

  static String errorLine(String command, String message) {
    return command + ": " + Text.printable(message) + "\n";
  }
}
