package org.jobd.jsh.job;

import org.jobd.jsh.text.Bytes;

/**
 * The options of a detached job that only {@code #SBATCH} lines can set.
 *
 * @param localRanks how many ranks mpirun starts in a job that has all its slots on one host; 0 if
 *     the job did not ask for ranks on one host
 * @param input the name pattern of the file for stdin; empty for none
 */
public record ScriptOptions(
    OpenMode openMode, Requeue requeue, int localRanks, Bytes input, Export export) {
  public static final ScriptOptions DEFAULT =
      new ScriptOptions(OpenMode.AUTOMATIC, Requeue.ALLOWED, 0, Bytes.EMPTY, Export.ALL);

  /** What happens to the existing content of the job's output files when a task starts. */
  public enum OpenMode {
    /** Truncate, unless another task or an earlier attempt may have written to the files. */
    AUTOMATIC,
    APPEND,
    TRUNCATE
  }

  /** Whether the script may start a second time, as after an eviction. */
  public enum Requeue {
    ALLOWED,
    FORBIDDEN
  }
}
