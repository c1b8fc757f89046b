package org.jobd.jsh.status;

import java.util.List;
import java.util.Optional;
import org.jobd.jsh.resource.ResourceRequest;

/**
 * The answer to a {@link Query}.
 *
 * @param error why the query failed, or why the list of jobs is incomplete
 * @param errorKind meaningless if there is no error
 */
public record Reply(
    Optional<String> error,
    ErrorKind errorKind,
    List<JobStatus> jobs,
    List<TaskStatus> tasks,
    OutputFiles outputs,
    ResourceRequest resources) {
  public enum ErrorKind {
    /** Asking again may work. */
    TEMPORARY,
    PERMANENT
  }

  /** Creates a reply without a job's tasks, output files and resources. */
  public Reply(Optional<String> error, ErrorKind errorKind, List<JobStatus> jobs) {
    this(error, errorKind, jobs, List.of(), OutputFiles.NONE, ResourceRequest.DEFAULT);
  }

  public static Reply of(List<JobStatus> jobs) {
    return new Reply(Optional.empty(), ErrorKind.PERMANENT, jobs);
  }

  public static Reply refusal(String error) {
    return acknowledgement(Optional.of(error));
  }

  /** Answers a request that returns no jobs. No error means that the request was carried out. */
  public static Reply acknowledgement(Optional<String> error) {
    return new Reply(error, ErrorKind.PERMANENT, List.of());
  }

  public static Reply temporaryFailure(String error) {
    return new Reply(Optional.of(error), ErrorKind.TEMPORARY, List.of());
  }

  public boolean failed() {
    return error.isPresent();
  }

  public boolean failedPermanently() {
    return failed() && errorKind == ErrorKind.PERMANENT;
  }

  /** Returns the job in the reply to a successful query about one job. */
  public JobStatus job() {
    return jobs.get(0);
  }
}
