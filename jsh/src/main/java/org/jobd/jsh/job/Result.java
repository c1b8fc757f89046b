package org.jobd.jsh.job;

/**
 * How a job ended.
 *
 * @param code the exit status, or the signal's number
 * @param inputBytes how much of its stdin the job read
 */
public record Result(
    Ending ending, int code, long inputBytes, long cpuMicros, long peakMemoryBytes) {
  public static final Result ABANDONED = new Result(Ending.ABANDONED, 0, 0, 0, 0);

  /** The order is the protocol's. */
  public enum Ending {
    EXITED,
    SIGNALLED,
    /** Its host ended it, and knows it to be dead. Some of its output may be missing. */
    ABANDONED
  }
}
