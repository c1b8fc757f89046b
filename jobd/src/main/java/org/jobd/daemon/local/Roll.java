package org.jobd.daemon.local;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import org.jobd.jsh.job.JobStatus;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.Result;
import org.jobd.jsh.job.Text;

/** The attached jobs that were submitted here and have not ended, for jobctl. */
public final class Roll {
  /** One of them. */
  public interface Entry {
    JobStatus status();

    /** Kills it, and tells its caller the reason. */
    void cancel(String reason);
  }

  private final Map<Long, Entry> entries = new LinkedHashMap<>();
  private final String self;
  private final LongSupplier numbers;

  /** Takes a job that has ended, and what it was last told of that job if this is a correction. */
  private final BiConsumer<JobStatus, Optional<JobStatus>> history;

  public Roll(
      String self, LongSupplier numbers, BiConsumer<JobStatus, Optional<JobStatus>> history) {
    this.self = self;
    this.numbers = numbers;
    this.history = history;
  }

  String self() {
    return self;
  }

  /** Returns the oldest first. */
  public List<Entry> all() {
    return List.copyOf(entries.values());
  }

  public Optional<Entry> find(long number) {
    return Optional.ofNullable(entries.get(number));
  }

  Line enter(Request request, Entry entry) {
    return new Line(request, entry);
  }

  /** One job's id, and the times that go into its status. */
  final class Line {
    final String id;
    private final long number = numbers.getAsLong();
    private final Request request;
    private final long submittedMillis = System.currentTimeMillis();
    private long startedMillis;
    private String host = "";
    private Optional<JobStatus> ended = Optional.empty();

    private Line(Request request, Entry entry) {
      this.id = number + "@" + self;
      this.request = request;
      entries.put(number, entry);
    }

    /** No host means that it has not started after all. */
    void runsOn(String hosts) {
      host = hosts;
      startedMillis = System.currentTimeMillis();
    }

    JobStatus status(String whyWaiting) {
      return status(
          host.isEmpty() ? JobStatus.State.QUEUED : JobStatus.State.RUNNING,
          host.isEmpty() ? whyWaiting : "",
          JobStatus.NO_STATUS,
          Result.ABANDONED);
    }

    /** It turned out to be no job. */
    void drop() {
      entries.remove(number);
    }

    boolean isWaiting() {
      return host.isEmpty();
    }

    /** Only the first call counts. The result gives the CPU time and memory. */
    void close(JobStatus.State state, String reason, int status, Result result) {
      if (entries.remove(number) != null) {
        record(status(state, reason, status, result));
      }
    }

    /**
     * Its jsh exits with 255 by a fault of its own, as when it cannot write what the job has sent.
     */
    void callerFailed(String reason) {
      close(JobStatus.State.FAILED, reason, JobStatus.LOST_STATUS, Result.ABANDONED);
      ended
          .filter(job -> job.status() != JobStatus.LOST_STATUS)
          .ifPresent(
              job ->
                  record(
                      new JobStatus(
                          id,
                          job.name(),
                          job.user(),
                          job.type(),
                          JobStatus.State.FAILED,
                          Text.shorten(reason, 400),
                          job.host(),
                          JobStatus.LOST_STATUS,
                          job.attempts(),
                          JobStatus.Tally.ofOne(JobStatus.State.FAILED),
                          job.usage())));
    }

    private void record(JobStatus job) {
      history.accept(job, ended);
      ended = Optional.of(job);
    }

    private JobStatus status(JobStatus.State state, String reason, int status, Result result) {
      long now = System.currentTimeMillis();
      long started = host.isEmpty() ? now : startedMillis;
      return new JobStatus(
          id,
          request.name(),
          request.needs().user(),
          request.needs().type(),
          state,
          Text.shorten(reason, 400),
          host,
          status,
          host.isEmpty() ? 0 : 1,
          JobStatus.Tally.ofOne(state),
          new JobStatus.Usage(
              submittedMillis,
              Math.max(0, started - submittedMillis),
              Math.max(0, now - started),
              result.cpuMicros(),
              result.peakMemoryBytes()));
    }
  }
}
