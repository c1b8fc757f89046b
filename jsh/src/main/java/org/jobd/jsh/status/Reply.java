package org.jobd.jsh.status;

import java.util.List;
import java.util.Optional;
import org.jobd.jsh.resource.ResourceRequest;

/**
 * Answers a {@link Query}.
 *
 * @param error why it failed, or why the jobs are not all there
 * @param errorKind means nothing if there is no error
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

  /** With no job's details. */
  public Reply(Optional<String> error, ErrorKind errorKind, List<JobStatus> jobs) {
    this(error, errorKind, jobs, List.of(), OutputFiles.NONE, ResourceRequest.PLAIN);
  }

  public static Reply of(List<JobStatus> jobs) {
    return new Reply(Optional.empty(), ErrorKind.PERMANENT, jobs);
  }

  public static Reply refusal(String error) {
    return acknowledgement(Optional.of(error));
  }

  /** Answers a request that returns no jobs: it was carried out, unless there is an error. */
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

  /** Of a query about one job that has not failed. */
  public JobStatus job() {
    return jobs.get(0);
  }
}
