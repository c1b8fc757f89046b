package org.jobd.daemon.core.attached;

import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.process.ExitStatus;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Text;

/** What listings and history show of an attached job. */
final class JobRecord {
  private static final int MAX_REASON_LENGTH = 400;

  final String id;
  private final String self;
  private final Request request;
  private final Clock clock;
  private final BiConsumer<JobStatus, Optional<JobStatus>> history;
  private final long submittedMillis;
  private long startedMillis;
  private JobStatus.FileSource files = JobStatus.FileSource.SHARED;

  /** Where the job runs or ran, as a pattern if that is several hosts. */
  private Optional<String> hosts = Optional.empty();

  private Optional<JobStatus> ended = Optional.empty();

  JobRecord(
      String id,
      String self,
      Request request,
      Clock clock,
      BiConsumer<JobStatus, Optional<JobStatus>> history) {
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

  void ended(JobEnding ending) {
    addToHistory(
        status(
            ending.state(),
            ending.reason().map(Reason::text).orElse(""),
            ending.status(),
            usage(ending.usage())));
  }

  /**
   * Corrects history when the caller exits with 255 by a fault of its own, as when it cannot write
   * the job's output.
   */
  void callerFailed(String cause) {
    ended.ifPresent(
        job -> addToHistory(status(JobStatus.State.FAILED, cause, ExitStatus.LOST, job.usage())));
  }

  private void addToHistory(JobStatus job) {
    history.accept(job, ended);
    ended = Optional.of(job);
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
        files);
  }
}
