package org.jobd.jsh.process;

import java.util.List;
import org.jobd.jsh.text.Bytes;

/**
 * All that an executing host needs to start a job as if it ran at the caller's.
 *
 * @param ignoredSignals bit N is set if the caller ignores signal N, as under nohup
 */
public record Launch(Program program, int umask, int ignoredSignals, Streams streams, Place place) {
  /** What a job has on one of its first three descriptors. The order is the protocol's. */
  public enum Plumbing {
    CLOSED,
    DEV_NULL,
    PIPE,
    /** For stderr: one pipe for both keeps their order. */
    SAME_AS_STDOUT,
    /** For output: a terminal that changes no byte, so that compilers use colour. */
    SCREEN,
    /** For stdin: a controlling terminal, which is then stdout and stderr too. */
    TERMINAL,
    /** For a detached job's output. */
    FILE
  }

  /** The job's first three descriptors. */
  public record Streams(Plumbing stdin, Plumbing stdout, Plumbing stderr, TerminalSize window) {}

  /**
   * Where the job runs.
   *
   * @param inputs paths that a network file system should ask its server about first, as it does
   *     about the directory
   * @param checks directories that must be as expected, or the job does not start
   */
  public record Place(Bytes directory, List<Bytes> inputs, List<Directory> checks) {
    /** The executing host puts the user's home there in place of this. */
    public static final Bytes HOME = new Bytes("~");

    /** The executing host puts an empty, read-only directory in place of this. */
    public static final Bytes NOWHERE = Bytes.EMPTY;

    /** The job has a directory of its own, which is filled before it starts. */
    public static final Bytes SCRATCH = new Bytes("+");

    public static Place of(Bytes directory) {
      return new Place(directory, List.of(), List.of());
    }

    public Place checking(List<Directory> expected) {
      return new Place(directory, inputs, expected);
    }
  }

  public Launch with(Program changed, Place moved) {
    return new Launch(changed, umask, ignoredSignals, streams, moved);
  }
}
