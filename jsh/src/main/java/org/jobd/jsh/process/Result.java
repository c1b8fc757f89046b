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

  /** Why the job ended. The order is part of the protocol. */
  public enum Ending {
    EXITED,
    SIGNALLED,
    /** The executing host killed the job, and knows that it is dead. Some output may be missing. */
    ABANDONED,
    /** The job was told to end at its time limit, however it then exited. */
    TIMED_OUT,
    /** The job was told to make room for other work, however it then exited. */
    EVICTED,
    /** The job was killed for going past its memory limit. */
    OUT_OF_MEMORY
  }

  /** Returns the exit status as a shell would. A timeout gives 124, as with timeout(1). */
  public int status() {
    return switch (ending) {
      case EXITED -> code;
      case SIGNALLED -> ExitStatus.ofSignal(code);
      case ABANDONED, EVICTED -> ExitStatus.LOST;
      case TIMED_OUT -> 124;
      case OUT_OF_MEMORY -> ExitStatus.ofSignal(Signals.KILL);
    };
  }
}
