package org.jobd.daemon.core.attached;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jobd.daemon.core.build.BuildQueue;
import org.jobd.daemon.core.build.Learning;
import org.jobd.daemon.core.placement.Placement;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.TaskSet;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.BuildStatus;
import org.jobd.jsh.status.JobStatus;

/** The attached jobs that were submitted here and have not ended. */
public final class AttachedJobs {
  /** Numbers new jobs and builds, and stores them. */
  public interface History {
    long nextNumber();

    /**
     * Adds a job that has ended, or one that goes on and would otherwise leave no trace in a crash.
     *
     * @param replaced the status that was last added for the job
     */
    void add(JobStatus job, List<AttemptStatus> attempts, Optional<JobStatus> replaced);

    /** Removes a job that was added before its end, and has then run in place. */
    void withdraw(long number);

    void put(BuildStatus build);
  }

  private final String self;
  private final JobContext context;
  private final Clock clock;
  private final History history;
  private final Map<Long, AttachedJob> jobs = new LinkedHashMap<>();
  private final EventQueue events = new EventQueue();

  /** The queues of the builds that run, and of those that have ended and left jobs behind. */
  private final List<BuildQueue> builds = new ArrayList<>();

  private final Set<BuildQueue> endedBuilds = new HashSet<>();

  public AttachedJobs(
      String self, Placement placement, Learning learning, Clock clock, History history) {
    this.self = self;
    this.context =
        new JobContext(
            self, placement, events, new CommitLocks(), new ViewHistory(clock), learning, clock);
    this.clock = clock;
    this.history = history;
  }

  /** Returns the queue for the jobs of a new build. The project is a key from {@link Keys}. */
  public BuildQueue beginBuild(long project) {
    BuildQueue build = new BuildQueue(project, context.learning(), context.placement(), clock);
    builds.add(build);
    return build;
  }

  public void endBuild(BuildQueue build) {
    build.close();
    endedBuilds.add(build);
  }

  /** Creates a job of one task, which gives no order until {@link AttachedJob#begin}. */
  public AttachedJob create(
      Request request, JobKind kind, Optional<BuildQueue> build, AttachedJob.Driver driver) {
    AttachedJob job =
        kind == JobKind.INTERNAL
            ? new AttachedJob(
                new JobRecord(request.name(), self, request, clock, Optional.empty()),
                request,
                kind,
                context,
                driver,
                () -> {})
            : createListed(request, kind, driver);
    job.addTask(build);
    return job;
  }

  /** Likewise creates a job of several tasks. */
  public AttachedJob create(Request request, TaskSet tasks, AttachedJob.Driver driver) {
    AttachedJob job = createListed(request, JobKind.of(tasks), driver);
    job.addTasks(tasks);
    return job;
  }

  private AttachedJob createListed(Request request, JobKind kind, AttachedJob.Driver driver) {
    long number = history.nextNumber();
    AttachedJob job =
        new AttachedJob(
            new JobRecord(number + "@" + self, self, request, clock, Optional.of(history)),
            request,
            kind,
            context,
            driver,
            () -> jobs.remove(number));
    jobs.put(number, job);
    return job;
  }

  public String self() {
    return self;
  }

  public History history() {
    return history;
  }

  public void tick() {
    jobs.values().forEach(AttachedJob::recordIfDue);
  }

  /** Returns the jobs, oldest first. */
  public List<AttachedJob> all() {
    return List.copyOf(jobs.values());
  }

  public Optional<AttachedJob> find(long number) {
    return Optional.ofNullable(jobs.get(number));
  }

  /** Signals the steps that srun has started here from inside a run of a detached task. */
  public void signalSteps(String runName, int number) {
    all().stream().filter(job -> job.isStepOf(runName)).forEach(job -> job.signalled(number));
  }

  /** Lets builds release jobs, and handles the events that placement has reported. */
  public void advance() {
    if (!builds.isEmpty()) {
      events.run();
      builds.forEach(BuildQueue::advance);
      builds.removeIf(build -> build.isEmpty() && endedBuilds.remove(build));
    }
    events.run();
  }
}
