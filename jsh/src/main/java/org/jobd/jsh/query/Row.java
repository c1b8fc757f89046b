package org.jobd.jsh.query;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.BuildStatus;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;

/** One line of the answer to a {@link Search}. */
public sealed interface Row {
  /** Rows are listed by falling key. A keeper's database must break ties as this does. */
  static Comparator<Row> listedBy(Search.Order order) {
    return Comparator.<Row>comparingLong(row -> row.key(order))
        .thenComparingLong(row -> row.id().number())
        .thenComparingInt(row -> row instanceof Attempt attempt ? attempt.status.ordinal() : 0)
        .thenComparingInt(row -> row instanceof Attempt attempt ? attempt.status.number() : 0)
        .thenComparing(row -> row instanceof Attempt attempt ? attempt.status.host() : "")
        .thenComparing(row -> row.id().host())
        .reversed();
  }

  JobId id();

  long key(Search.Order order);

  /** Returns what stays the same when the row is seen again in a later state. */
  default Object identity() {
    return id();
  }

  Row shifted(long millis);

  record Job(JobStatus status) implements Row {
    @Override
    public JobId id() {
      return status.jobId();
    }

    /** The jobs that run come first and then those that wait, each with the oldest first. */
    @Override
    public long key(Search.Order order) {
      JobStatus.Usage usage = status.usage();
      if (order == Search.Order.SLOWEST) {
        return status.state() == JobStatus.State.RUNNING
            ? Search.Filter.END_OF_TIME - usage.submittedMillis() - usage.waitMillis()
            : usage.runMillis();
      }
      return status.state().hasEnded()
          ? usage.endMillis()
          : (status.state() == JobStatus.State.RUNNING ? 3 : 2) * Search.Filter.END_OF_TIME
              - usage.submittedMillis();
    }

    @Override
    public Job shifted(long millis) {
      return millis == 0 ? this : new Job(status.shifted(millis));
    }

    public boolean matches(Search.Filter filter) {
      return filter.allows(status.state())
          && filter.allowsJob(id(), status.user(), status.buildId())
          && filter.overlaps(status.usage().submittedMillis(), status.usage().endMillis())
          && filter.isIn(
              status.id(),
              status.name(),
              status.target(),
              status.user(),
              status.host(),
              status.reason());
    }
  }

  /** An attempt, and what names its job. */
  record Attempt(
      JobId id, String title, String user, String type, Optional<JobId> build, AttemptStatus status)
      implements Row {
    public static Attempt of(JobStatus job, AttemptStatus status) {
      return new Attempt(job.jobId(), job.title(), job.user(), job.type(), job.buildId(), status);
    }

    @Override
    public long key(Search.Order order) {
      if (order == Search.Order.SLOWEST) {
        return (status.state().hasEnded() ? status.endMillis() : Search.Filter.END_OF_TIME)
            - status.startMillis();
      }
      return status.state().hasEnded()
          ? status.endMillis()
          : Search.Filter.END_OF_TIME + status.startMillis();
    }

    public Attempt with(AttemptStatus other) {
      return new Attempt(id, title, user, type, build, other);
    }

    @Override
    public Object identity() {
      return List.of(id, status.ordinal(), status.number(), status.host());
    }

    @Override
    public Attempt shifted(long millis) {
      return millis == 0 ? this : with(status.shifted(millis));
    }

    public boolean matches(Search.Filter filter) {
      return filter.allows(status.state())
          && filter.allowsJob(id, user, build)
          && (filter.task().isEmpty() || filter.task().equals(status.label()))
          && (filter.host().isEmpty() || filter.host().equals(status.host()))
          && filter.overlaps(
              status.startMillis(),
              status.state().hasEnded() ? status.endMillis() : Search.Filter.END_OF_TIME)
          && filter.isIn(id + "_" + status.label(), title, user, status.host(), status.reason());
    }
  }

  record Build(BuildStatus status) implements Row {
    @Override
    public JobId id() {
      return status.id();
    }

    @Override
    public long key(Search.Order order) {
      if (order == Search.Order.SLOWEST) {
        return status.endMillis() - status.startMillis();
      }
      return status.state().hasEnded()
          ? status.endMillis()
          : Search.Filter.END_OF_TIME + status.startMillis();
    }

    @Override
    public Build shifted(long millis) {
      return new Build(status.shifted(millis));
    }
  }
}
