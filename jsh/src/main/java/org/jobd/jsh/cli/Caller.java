package org.jobd.jsh.cli;

import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.Text;
import org.jobd.jsh.wire.ToLauncher;

/** The process that typed a command. A command ends with one of exit, exec, run and build. */
public interface Caller {
  /** The status with which jsh says that it failed itself, and not the job. */
  int FAILURE = 255;

  /** Returns the name of the user that it runs as. */
  String user();

  /** Returns whether it may drain and reload daemons. */
  boolean controlsDaemon();

  void out(String text);

  void err(String text);

  void exit(int status);

  /** Has the caller become the program. */
  void exec(ToLauncher.Exec program);

  /** Runs a job, joins the caller to its streams, and has the caller end as the job does. */
  void run(Request request);

  /** Has the caller run make as its child, and end as that does. */
  void build(Build build);

  /** Prints one line that starts with the command's name. */
  default void complain(String command, String message) {
    err(command + ": " + Text.printable(message) + "\n");
  }
}
