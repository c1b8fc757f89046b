package org.jobd.jsh.job;

/**
 * The options of a detached job that only {@code #SBATCH} lines can set.
 *
 * @param localRanks how many ranks mpirun starts in a job that has all its slots on one host; 0 if
 *     the job did not ask for ranks on one host
 */
public record ScriptOptions(OpenMode openMode, Requeue requeue, int localRanks) {
  public static final ScriptOptions DEFAULT =
      new ScriptOptions(OpenMode.AUTOMATIC, Requeue.ALLOWED, 0);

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
