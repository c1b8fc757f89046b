package org.jobd.jsh.process;

/** The exit statuses that jobd itself gives to jobs, following the shell's conventions. */
public final class ExitStatus {
  /** The status of a job that has not ended. */
  public static final int NONE = -1;

  /** The status of a job that was lost, could not start, or was cancelled without failing. */
  public static final int LOST = 255;

  private ExitStatus() {}

  /** Combines the statuses of several tasks, hosts or jobs. */
  public static int worst(int status, int other) {
    return Math.max(status, other);
  }

  /** Returns the status that a shell gives for death by a signal. */
  public static int ofSignal(int number) {
    return 128 + number;
  }
}
