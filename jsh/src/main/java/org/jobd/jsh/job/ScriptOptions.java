package org.jobd.jsh.job;

/**
 * What only {@code #SBATCH} lines can ask of how a detached job runs.
 *
 * @param localRanks how many ranks mpirun starts in a job that has all its slots on one host; 0 if
 *     the job did not ask for that
 */
public record ScriptOptions(OpenMode openMode, Requeue requeue, int localRanks) {
  public static final ScriptOptions DEFAULT =
      new ScriptOptions(OpenMode.AUTOMATIC, Requeue.ALLOWED, 0);

  /** What becomes of the text that the job's output files hold when a task starts. */
  public enum OpenMode {
    /** It is removed, unless another task or an earlier attempt may have written it. */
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
