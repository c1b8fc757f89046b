package org.jobd.jsh.process;

/**
 * How a job ended.
 *
 * @param code the exit status, or the signal's number
 * @param inputBytes how much of its stdin the job read
 */
public record Result(
    Ending ending,
    int code,
    long inputBytes,
    long runMillis,
    long cpuMicros,
    long peakMemoryBytes) {
  public static final Result ABANDONED = new Result(Ending.ABANDONED, 0, 0, 0, 0, 0);

  /** The order is the protocol's. */
  public enum Ending {
    EXITED,
    SIGNALLED,
    /** Its host ended it, and knows it to be dead. Some of its output may be missing. */
    ABANDONED,
    /** It was told to end at its time limit, whatever it then did. */
    TIMED_OUT,
    /** It was told to give way, whatever it then did. */
    EVICTED
  }

  /** Returns it as a shell would have it, with timeout(1)'s for a time limit. */
  public int status() {
    return switch (ending) {
      case EXITED -> code;
      case SIGNALLED -> ExitStatus.ofSignal(code);
      case ABANDONED, EVICTED -> ExitStatus.LOST;
      case TIMED_OUT -> 124;
    };
  }
}
