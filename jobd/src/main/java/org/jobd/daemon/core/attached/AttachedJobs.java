package org.jobd.daemon.core.attached;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jobd.daemon.core.placement.Placement;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.status.JobStatus;

/** The attached jobs that were submitted here and have not ended. */
public final class AttachedJobs {
  /** Numbers new jobs, and stores the jobs that have ended. */
  public interface History {
    long nextNumber();

    /** Adds an ended job. For a correction, {@code replaced} is the status that was last added. */
    void add(JobStatus job, Optional<JobStatus> replaced);
  }

  private final String self;
  private final JobContext context;
  private final Clock clock;
  private final History history;
  private final Map<Long, AttachedJob> jobs = new LinkedHashMap<>();
  private final EventQueue events = new EventQueue();

  public AttachedJobs(String self, Placement placement, Clock clock, History history) {
    this.self = self;
    this.context =
        new JobContext(self, placement, events, new CommitLocks(), new ViewHistory(clock));
    this.clock = clock;
    this.history = history;
  }

  /** Creates a job, which gives no order until {@link AttachedJob#begin}. */
  public AttachedJob create(Request request, JobKind kind, AttachedJob.Driver driver) {
    if (kind == JobKind.INTERNAL) {
      return new AttachedJob(
          new JobRecord(request.name(), self, request, clock, (job, replaced) -> {}),
          request,
          kind,
          context,
          driver,
          () -> {});
    }
    long number = history.nextNumber();
    AttachedJob job =
        new AttachedJob(
            new JobRecord(number + "@" + self, self, request, clock, history::add),
            request,
            kind,
            context,
            driver,
            () -> jobs.remove(number));
    jobs.put(number, job);
    return job;
  }

  /** Returns the jobs, oldest first. */
  public List<AttachedJob> all() {
    return List.copyOf(jobs.values());
  }

  public Optional<AttachedJob> find(long number) {
    return Optional.ofNullable(jobs.get(number));
  }

  /** Handles the events that placement has reported. */
  public void advance() {
    events.run();
  }
}
