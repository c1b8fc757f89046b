package org.jobd.jsh.resource;

/**
 * A signal for a detached task, and when it is sent.
 *
 * @param beforeLimitMillis how long before the task's time limit; unused for a signal that is sent
 *     at once
 */
public record JobSignal(int number, Target target, long beforeLimitMillis) {
  /** Which processes get the signal. The order is part of the protocol and of the run records. */
  public enum Target {
    /** The tasks that srun has started. */
    STEPS,
    /** The task's first process. */
    SCRIPT,
    /** The steps, and the script's process group. */
    ALL
  }
}
