package org.jobd.jsh.job;

/**
 * All that an executing host needs to start a job as if it ran at the caller's.
 *
 * @param ignoredSignals bit N is set if the caller ignores signal N, as under nohup
 */
public record Launch(
    Program program, Bytes directory, int umask, int ignoredSignals, Streams streams) {
  /** What a job has on one of its first three descriptors. The order is the protocol's. */
  public enum Plumbing {
    CLOSED,
    DEV_NULL,
    PIPE,
    /** For stderr: one pipe for both keeps their order. */
    SAME_AS_STDOUT
  }

  /** The job's first three descriptors. */
  public record Streams(Plumbing stdin, Plumbing stdout, Plumbing stderr) {}

  public Launch withProgram(Program changed) {
    return new Launch(changed, directory, umask, ignoredSignals, streams);
  }
}
