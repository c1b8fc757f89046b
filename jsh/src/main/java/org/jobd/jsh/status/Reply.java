package org.jobd.jsh.status;

import java.util.List;
import org.jobd.jsh.resource.ResourceRequest;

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
    OutputFiles outputs,
    ResourceRequest resources) {
  /** With no job's details. */
  public Reply(String trouble, boolean passing, List<JobStatus> jobs) {
    this(trouble, passing, jobs, List.of(), OutputFiles.NONE, ResourceRequest.PLAIN);
  }

  public static Reply of(List<JobStatus> jobs) {
    return new Reply("", false, jobs);
  }

  public static Reply refusal(String trouble) {
    return new Reply(trouble, false, List.of());
  }

  /** With no trouble, this is a plain success. */
  public static Reply passing(String trouble) {
    return new Reply(trouble, true, List.of());
  }

  public boolean failed() {
    return !trouble.isEmpty();
  }

  /** Of a query about one job that has not failed. */
  public JobStatus job() {
    return jobs.get(0);
  }
}
