package org.jobd.jsh.query;

import java.util.List;
import java.util.Optional;
import org.jobd.jsh.status.JobStatus;

/**
 * The answer to a {@link Query}.
 *
 * @param error why the query failed, or why the list of jobs is incomplete
 * @param errorKind meaningless if there is no error
 * @param details of detached jobs, if the query asks for them
 * @param findings of a search
 */
public record Reply(
    Optional<String> error,
    ErrorKind errorKind,
    List<JobStatus> jobs,
    List<JobDetail> details,
    List<UserUsage> usage,
    Optional<Findings> findings) {
  /** The order is part of the protocol. */
  public enum ErrorKind {
    /** Asking again may work. */
    TEMPORARY,
    PERMANENT,
    /** There is no such job or task. */
    UNKNOWN_JOB,
    /** The host does not keep the job, but it sends its new jobs to controllers. */
    ASK_CONTROLLERS
  }

  /** What one user's jobs have used. */
  public record UserUsage(String user, long jobs, long slotMillis, long cpuMicros) {
    public UserUsage plus(UserUsage other) {
      return new UserUsage(
          user, jobs + other.jobs, slotMillis + other.slotMillis, cpuMicros + other.cpuMicros);
    }
  }

  public Reply(Optional<String> error, ErrorKind errorKind, List<JobStatus> jobs) {
    this(error, errorKind, jobs, List.of(), List.of());
  }

  public Reply(
      Optional<String> error,
      ErrorKind errorKind,
      List<JobStatus> jobs,
      List<JobDetail> details,
      List<UserUsage> usage) {
    this(error, errorKind, jobs, details, usage, Optional.empty());
  }

  public static Reply of(Findings findings) {
    return of(List.of()).withFindings(Optional.of(findings));
  }

  public Reply withFindings(Optional<Findings> others) {
    return new Reply(error, errorKind, jobs, details, usage, others);
  }

  public static Reply of(List<JobStatus> jobs) {
    return new Reply(Optional.empty(), ErrorKind.PERMANENT, jobs);
  }

  /** Answers a query about one detached job. */
  public static Reply of(JobDetail detail) {
    return new Reply(
        Optional.empty(), ErrorKind.PERMANENT, List.of(detail.job()), List.of(detail), List.of());
  }

  public static Reply refusal(String error) {
    return acknowledgement(Optional.of(error));
  }

  public static Reply noSuchJob(String id) {
    return unknownJob("there is no job " + id + ", or it has left history; see `jobctl jobs`");
  }

  public static Reply unknownJob(String error) {
    return new Reply(Optional.of(error), ErrorKind.UNKNOWN_JOB, List.of());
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
    return failed() && errorKind != ErrorKind.TEMPORARY;
  }

  /** Returns whether the query has failed in a way that may pass, as when a host is away. */
  public boolean isUnanswered() {
    return failed() && errorKind == ErrorKind.TEMPORARY;
  }

  public boolean isUnknownJob() {
    return failed() && errorKind == ErrorKind.UNKNOWN_JOB;
  }

  /** Returns the job in the reply to a successful query about one job. */
  public JobStatus job() {
    return jobs.get(0);
  }

  /** Returns that job, narrowed to the tasks that the query has named. */
  public JobStatus selected() {
    return detail().map(JobDetail::selectedStatus).orElseGet(this::job);
  }

  /** Returns that job's detail, unless it is an attached job. */
  public Optional<JobDetail> detail() {
    return details.stream().findFirst();
  }
}
