package org.jobd.jsh.process;

import java.util.List;
import org.jobd.jsh.text.Bytes;

/**
 * Everything that an executing host needs to start a job as if the caller had started it.
 *
 * @param ignoredSignals bit N is set if the caller ignores signal N, as under nohup
 */
public record Launch(
    Program program, int umask, int ignoredSignals, Streams streams, Location location) {
  /** What a job's stdin, stdout or stderr is connected to. The order is part of the protocol. */
  public enum StreamKind {
    CLOSED,
    DEV_NULL,
    PIPE,
    /** For stderr: sharing stdout's pipe keeps the two streams in order. */
    SAME_AS_STDOUT,
    /** For output: a terminal that changes no byte, so that compilers use colour. */
    RAW_TERMINAL,
    /** For stdin: a controlling terminal, which is then stdout and stderr too. */
    TERMINAL,
    /** For a detached job's output. */
    FILE
  }

  /** The job's stdin, stdout and stderr. */
  public record Streams(
      StreamKind stdin, StreamKind stdout, StreamKind stderr, TerminalSize window) {}

  /**
   * The directory in which the job runs, and what to verify before the job starts.
   *
   * @param inputs paths whose cached state a network file system must refresh first, as it must for
   *     the directory
   * @param checks directories that must have these identities, or the job does not start
   */
  public record Location(Bytes directory, List<Bytes> inputs, List<Directory> checks) {
    /** Stands for the user's home directory on the executing host. */
    public static final Bytes HOME = new Bytes("~");

    /** Stands for an empty, read-only directory on the executing host. */
    public static final Bytes EMPTY_DIRECTORY = Bytes.EMPTY;

    /** Stands for a private scratch directory, which is filled before the job starts. */
    public static final Bytes SCRATCH = new Bytes("+");

    public static Location of(Bytes directory) {
      return new Location(directory, List.of(), List.of());
    }

    public Location withChecks(List<Directory> expected) {
      return new Location(directory, inputs, expected);
    }
  }

  public Launch with(Program newProgram, Location newLocation) {
    return new Launch(newProgram, umask, ignoredSignals, streams, newLocation);
  }
}
