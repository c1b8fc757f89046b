package org.jobd.daemon.core.attached;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Text;

/** What listings and history show of an attached job. */
final class JobRecord {
  private static final int MAX_REASON_LENGTH = 400;
  private static final int MAX_TARGET_LENGTH = 200;

  /**
   * A job is stored before its end once it is this old, which spares the disk the no-ops of a
   * build.
   */
  private static final long STORE_AFTER_MILLIS = 100;

  /** It is stored again this often, so that after a crash its run time is about right. */
  private static final long STORE_AGAIN_MILLIS = 10_000;

  final String id;
  private final String self;
  private final Request request;
  private final Clock clock;

  /** Empty for a job of the daemon's own. */
  private final Optional<AttachedJobs.History> history;

  private final long submittedMillis;
  private long startedMillis;
  private JobStatus.FileSource files = JobStatus.FileSource.SHARED;

  /** Where the job runs or ran, as a pattern if that is several hosts. */
  private Optional<String> hosts = Optional.empty();

  private OptionalLong build = OptionalLong.empty();
  private Optional<JobStatus> stored = Optional.empty();

  JobRecord(
      String id,
      String self,
      Request request,
      Clock clock,
      Optional<AttachedJobs.History> history) {
    this.id = id;
    this.self = self;
    this.request = request;
    this.clock = clock;
    this.history = history;
    this.submittedMillis = clock.wallMillis();
  }

  void startedOn(String where, JobStatus.FileSource source) {
    files = source;
    hosts = Optional.of(where);
    startedMillis = clock.wallMillis();
  }

  void setBuild(long number) {
    build = OptionalLong.of(number);
  }

  /** Stores a job that goes on, so that it has a row in history if the daemon dies. */
  void storeIfDue() {
    long now = clock.wallMillis();
    boolean isDue =
        stored
            .map(
                last ->
                    !last.host().equals(hosts.orElse(""))
                        || now - last.usage().endMillis() >= STORE_AGAIN_MILLIS)
            .orElse(now - submittedMillis >= STORE_AFTER_MILLIS);
    if (isDue) {
      addToHistory(status(() -> ""), List.of());
    }
  }

  void ranInPlace() {
    stored.ifPresent(job -> history.ifPresent(store -> store.withdraw(job.number())));
    stored = Optional.empty();
  }

  void startedHere() {
    startedOn(self, JobStatus.FileSource.SHARED);
  }

  void waitsAgain() {
    hosts = Optional.empty();
  }

  JobStatus status(Supplier<String> whyWaiting) {
    return hosts.isEmpty()
        ? status(JobStatus.State.QUEUED, whyWaiting.get(), ExitStatus.NONE, usage(Result.ABANDONED))
        : status(JobStatus.State.RUNNING, "", ExitStatus.NONE, usage(Result.ABANDONED));
  }

  void ended(JobEnding ending, List<AttemptStatus> attempts) {
    addToHistory(
        status(
            ending.state(),
            ending.reason().map(Reason::text).orElse(""),
            ending.status(),
            usage(ending.usage())),
        attempts);
  }

  /**
   * Corrects history when the caller exits with 255 by a fault of its own, as when it cannot write
   * the job's output.
   */
  void callerFailed(String cause, List<AttemptStatus> attempts) {
    stored
        .filter(job -> job.state().hasEnded())
        .ifPresent(
            job ->
                addToHistory(
                    status(JobStatus.State.FAILED, cause, ExitStatus.LOST, job.usage()),
                    attempts.stream()
                        .skip(Math.max(0, attempts.size() - 1))
                        .map(
                            last ->
                                new AttemptStatus(
                                    last.ordinal(),
                                    last.label(),
                                    last.number(),
                                    last.host(),
                                    JobStatus.State.FAILED,
                                    ExitStatus.LOST,
                                    cause,
                                    last.startMillis(),
                                    last.endMillis()))
                        .toList()));
  }

  private void addToHistory(JobStatus job, List<AttemptStatus> attempts) {
    history.ifPresent(store -> store.add(job, attempts, stored));
    stored = Optional.of(job);
  }

  private JobStatus.Usage usage(Result used) {
    long now = clock.wallMillis();
    long started = hosts.isEmpty() ? now : startedMillis;
    return new JobStatus.Usage(
        submittedMillis,
        Math.max(0, started - submittedMillis),
        Math.max(0, now - started),
        used.cpuMicros(),
        used.peakMemoryBytes(),
        Math.max(0, now - started) * request.constraints().slots());
  }

  private JobStatus status(
      JobStatus.State state, String reason, int status, JobStatus.Usage usage) {
    return new JobStatus(
        id,
        request.name(),
        request.constraints().user(),
        request.constraints().type(),
        state,
        Text.shorten(reason, MAX_REASON_LENGTH),
        hosts.orElse(""),
        status,
        hosts.isEmpty() ? 0 : 1,
        JobStatus.TaskCounts.ofOne(state),
        usage,
        files,
        Text.shorten(request.target().toString(), MAX_TARGET_LENGTH),
        build);
  }
}
