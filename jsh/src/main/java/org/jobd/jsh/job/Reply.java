package org.jobd.jsh.job;

import java.util.List;

/**
 * Answers a {@link Query}.
 *
 * @param trouble why it failed, or why the jobs are not all there; otherwise empty
 * @param passing the trouble may pass, so that it is worth asking again
 */
public record Reply(
    String trouble,
    boolean passing,
    List<JobStatus> jobs,
    List<TaskStatus> tasks,
    Outputs outputs) {
  public static Reply of(List<JobStatus> jobs) {
    return new Reply("", false, jobs, List.of(), Outputs.NONE);
  }

  public static Reply refusal(String trouble) {
    return new Reply(trouble, false, List.of(), List.of(), Outputs.NONE);
  }

  /** With no trouble, this is a plain success. */
  public static Reply passing(String trouble) {
    return new Reply(trouble, true, List.of(), List.of(), Outputs.NONE);
  }

  public boolean failed() {
    return !trouble.isEmpty();
  }

  /** Of a query about one job that has not failed. */
  public JobStatus job() {
    return jobs.get(0);
  }
}
