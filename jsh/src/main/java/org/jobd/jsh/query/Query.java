package org.jobd.jsh.query;

import java.util.Optional;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.resource.JobSignal;
import org.jobd.jsh.status.JobId;

/**
 * A request to list or control jobs, for the host or the controllers that keep them.
 *
 * @param jobHost the host in the job's id; empty for a Slurm id
 * @param task selects tasks of the job, as {@link JobId#task} does
 * @param owner selects only this user's jobs; empty for everyone's
 * @param count the maximum number of jobs to return; for SHOW, the first task to list
 * @param sinceMillis leaves out the jobs that ended before this wall-clock time
 * @param signal for SIGNAL
 * @param environment for RETRY
 * @param search for SEARCH
 */
public record Query(
    Verb verb,
    Requester requester,
    long jobNumber,
    String jobHost,
    String task,
    String owner,
    int count,
    long sinceMillis,
    Optional<JobSignal> signal,
    Environment environment,
    Optional<Search> search) {
  /** The most jobs or tasks in one reply. */
  public static final int MAX_ITEMS = 10_000;

  /** As the count of a SHOW, asks for none of the tasks. */
  public static final int NO_TASKS = Integer.MAX_VALUE;

  /** What the query asks for. The order is part of the protocol. */
  public enum Verb {
    /** The jobs that run or wait. */
    LIST,
    HISTORY,
    /** One job. */
    FIND,
    /** One job, with its detail: its files and a page of its tasks. */
    SHOW,
    /** One job, as soon as it has ended or half a second has passed. */
    AWAIT,
    CANCEL,
    CANCEL_ALL,
    HOLD,
    RELEASE,
    /** One job, with a detail that has no files, and only the tasks that run. */
    PROGRESS,
    /** As PROGRESS, for all detached jobs that run or wait. */
    QUEUE,
    /** The details of the detached jobs that run, wait or have ended, with all their tasks. */
    ACCOUNT,
    USAGE,
    SIGNAL,
    /** Ends the tasks that run, and queues them again. */
    REQUEUE,
    /** Submits a job for the tasks that have not succeeded, and answers with that job. */
    RETRY,
    /** The detached jobs that have tasks running on the host, whoever keeps them. */
    LIST_RUNS,
    /** Ends one job's tasks on the host, or else all the owner's, and answers with those jobs. */
    CANCEL_RUNS,
    SEARCH;

    /** Returns whether the query is for whoever keeps one job. */
    public boolean namesJob() {
      return switch (this) {
        case LIST, HISTORY, CANCEL_ALL, QUEUE, ACCOUNT, USAGE, LIST_RUNS, CANCEL_RUNS, SEARCH ->
            false;
        case FIND, SHOW, AWAIT, CANCEL, HOLD, RELEASE, PROGRESS, SIGNAL, REQUEUE, RETRY -> true;
      };
    }
  }

  /** The user who sent a query, and whether that user may control other users' jobs. */
  public record Requester(String user, boolean administrator) {
    public static final Requester ANYONE = new Requester("", false);

    public boolean mayControl(String owner) {
      return administrator || user.equals(owner);
    }
  }

  public static Query forJob(Verb verb, Requester requester, JobId job) {
    return new Query(
        verb,
        requester,
        job.number(),
        job.host(),
        job.task(),
        "",
        0,
        0,
        Optional.empty(),
        Environment.EMPTY,
        Optional.empty());
  }

  public static Query forJobsOf(Verb verb, Requester requester, String owner, long sinceMillis) {
    return new Query(
        verb,
        requester,
        0,
        "",
        "",
        owner,
        MAX_ITEMS,
        sinceMillis,
        Optional.empty(),
        Environment.EMPTY,
        Optional.empty());
  }

  public static Query forSearch(Search search) {
    return new Query(
        Verb.SEARCH,
        Requester.ANYONE,
        0,
        "",
        "",
        "",
        0,
        0,
        Optional.empty(),
        Environment.EMPTY,
        Optional.of(search));
  }

  public Query withVerb(Verb other) {
    return new Query(
        other,
        requester,
        jobNumber,
        jobHost,
        task,
        owner,
        count,
        sinceMillis,
        signal,
        environment,
        search);
  }

  public Query withRequester(Requester other) {
    return new Query(
        verb,
        other,
        jobNumber,
        jobHost,
        task,
        owner,
        count,
        sinceMillis,
        signal,
        environment,
        search);
  }

  public Query withJob(long number, String otherTask) {
    return new Query(
        verb,
        requester,
        number,
        jobHost,
        otherTask,
        owner,
        count,
        sinceMillis,
        signal,
        environment,
        search);
  }

  public Query withJobHost(String other) {
    return new Query(
        verb,
        requester,
        jobNumber,
        other,
        task,
        owner,
        count,
        sinceMillis,
        signal,
        environment,
        search);
  }

  public Query withCount(int other) {
    return new Query(
        verb,
        requester,
        jobNumber,
        jobHost,
        task,
        owner,
        other,
        sinceMillis,
        signal,
        environment,
        search);
  }

  public Query withSignal(JobSignal other) {
    return new Query(
        verb,
        requester,
        jobNumber,
        jobHost,
        task,
        owner,
        count,
        sinceMillis,
        Optional.of(other),
        environment,
        search);
  }

  public Query withEnvironment(Environment other) {
    return new Query(
        verb,
        requester,
        jobNumber,
        jobHost,
        task,
        owner,
        count,
        sinceMillis,
        signal,
        other,
        search);
  }
}
