package org.jobd.daemon.core.batch;

import static java.util.Objects.requireNonNull;

import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;

/** What detached jobs wait for other than hosts: other jobs, and times of day. */
final class Dependencies {
  /** Is told what becomes of a waiting job. */
  interface Listener {
    /** The job's controls have changed. */
    void changed(BatchJob job);

    void cancel(BatchJob job, String reason);

    void cancelTasks(BatchJob job, BitSet ordinals, String reason);
  }

  private enum Verdict {
    WAIT,
    MET,
    UNMET
  }

  private record Begin(long millis, BatchJob job) {}

  private final Listener listener;
  private final Map<JobId, Set<BatchJob>> dependents = new LinkedHashMap<>();

  /** The awaited jobs of which some dependent needs to know more than their end. */
  private final Set<JobId> followed = new HashSet<>();

  private final TreeSet<Begin> begins =
      new TreeSet<>(
          Comparator.comparingLong(Begin::millis).thenComparingLong(begin -> begin.job.number));

  Dependencies(Listener listener) {
    this.listener = listener;
  }

  void add(BatchJob job) {
    for (Dependency dependency : waitsOf(job)) {
      JobId awaited = dependency.job().wholeJob();
      dependents.computeIfAbsent(awaited, unused -> new LinkedHashSet<>()).add(job);
      if (dependency.needsProgress()) {
        followed.add(awaited);
      }
    }
    if (job.controls.beginMillis() > 0) {
      begins.add(new Begin(job.controls.beginMillis(), job));
    }
  }

  private static List<Dependency> waitsOf(BatchJob job) {
    return job.controls.ifUnmet() == JobControls.IfUnmet.KEPT
        ? List.of()
        : job.controls.dependencies();
  }

  void remove(BatchJob job) {
    for (Dependency dependency : waitsOf(job)) {
      JobId awaited = dependency.job().wholeJob();
      if (dependents.computeIfPresent(
              awaited, (id, jobs) -> jobs.remove(job) && jobs.isEmpty() ? null : jobs)
          == null) {
        followed.remove(awaited);
      }
    }
    begins.remove(new Begin(job.controls.beginMillis(), job));
  }

  Set<JobId> awaited() {
    return dependents.keySet();
  }

  boolean needsProgress(JobId awaited) {
    return followed.contains(awaited);
  }

  void tick(long wallMillis) {
    while (!begins.isEmpty() && begins.first().millis <= wallMillis) {
      BatchJob job = requireNonNull(begins.pollFirst()).job;
      job.controls = job.controls.withBegin(0);
      listener.changed(job);
    }
  }

  /** Takes news of an awaited job. It is empty if the job cannot be found. */
  void observe(JobId awaited, Optional<Reply> news) {
    for (BatchJob job : List.copyOf(dependents.getOrDefault(awaited, Set.of()))) {
      for (Dependency dependency : job.controls.dependencies()) {
        if (dependency.job().wholeJob().equals(awaited)
            && waitsOf(job).contains(dependency)
            && !job.controls.cancelled()) {
          apply(job, dependency, news);
        }
      }
    }
  }

  private void apply(BatchJob job, Dependency dependency, Optional<Reply> news) {
    Optional<JobDetail> detail =
        news.flatMap(Reply::detail).map(found -> found.selecting(dependency.job().task()));
    if (dependency.kind() == Dependency.Kind.CORRESPONDING && detail.isPresent()) {
      matchTasks(job, dependency, detail.get());
      return;
    }
    Verdict verdict =
        news.isEmpty()
            ? judge(dependency.kind(), true, true, Optional.empty())
            : detail.isPresent()
                ? judge(dependency.kind(), detail.get())
                : judgeByState(dependency, news.get().job());
    boolean needsAny = job.controls.needs() == JobControls.Needs.ANY;
    if (verdict == Verdict.MET) {
      long begin =
          dependency.delayMinutes() == 0
              ? 0
              : news.map(reply -> startOf(reply.job())).orElse(0L)
                  + 60_000L * dependency.delayMinutes();
      update(
          job,
          controls ->
              (needsAny ? controls.withDependencies(List.of()) : without(controls, dependency))
                  .withBegin(Math.max(controls.beginMillis(), begin)));
    } else if (verdict == Verdict.UNMET && needsAny && job.controls.dependencies().size() > 1) {
      update(job, controls -> without(controls, dependency));
    } else if (verdict == Verdict.UNMET && job.controls.ifUnmet() == JobControls.IfUnmet.KEEP) {
      job.reason = whyUnmet(dependency, news);
      update(job, JobControls::withUnmet);
    } else if (verdict == Verdict.UNMET) {
      listener.cancel(job, whyUnmet(dependency, news));
    }
  }

  private static long startOf(JobStatus job) {
    return job.usage().submittedMillis() + job.usage().waitMillis();
  }

  private static Verdict judge(Dependency.Kind kind, JobDetail awaited) {
    return judge(
        kind,
        awaited.hasSelectionStarted(),
        awaited.hasSelectionEnded(),
        Optional.of(awaited.hasSelectionSucceeded()));
  }

  private static Verdict judgeByState(Dependency dependency, JobStatus awaited) {
    JobStatus.State state = awaited.state();
    boolean isEnough =
        !dependency.needsProgress()
            || (dependency.job().task().isEmpty() && awaited.taskCounts().tasks() == 1);
    return isEnough
        ? judge(
            dependency.kind(),
            state != JobStatus.State.QUEUED,
            state.hasEnded(),
            Optional.of(state == JobStatus.State.FINISHED))
        : Verdict.WAIT;
  }

  /** Whether the job succeeded is unknown if it cannot be found. */
  private static Verdict judge(
      Dependency.Kind kind, boolean started, boolean ended, Optional<Boolean> succeeded) {
    return switch (kind) {
      case STARTED -> started || ended ? Verdict.MET : Verdict.WAIT;
      case ENDED, SINGLETON -> ended ? Verdict.MET : Verdict.WAIT;
      case SUCCEEDED, CORRESPONDING, FAILED ->
          !ended
              ? Verdict.WAIT
              : succeeded.equals(Optional.of(kind != Dependency.Kind.FAILED))
                  ? Verdict.MET
                  : Verdict.UNMET;
    };
  }

  private static String whyUnmet(Dependency dependency, Optional<Reply> news) {
    String what =
        news.isEmpty()
            ? "cannot be found"
            : dependency.kind() == Dependency.Kind.FAILED
                ? "succeeded"
                : news.get().job().state() == JobStatus.State.CANCELLED
                    ? "was cancelled"
                    : "failed";
    return "it was to run after "
        + (dependency.kind() == Dependency.Kind.FAILED ? "a failure of " : "")
        + dependency.shownAs()
        + ", which "
        + what;
  }

  /**
   * A task whose index the other array lacks, or has left out of a retry, waits for the whole of
   * that array.
   */
  private void matchTasks(BatchJob job, Dependency dependency, JobDetail other) {
    boolean allEnded = other.job().state().hasEnded();
    int[] ours = job.spec.array().indices().toArray();
    BitSet done = new BitSet();
    BitSet never = new BitSet();
    for (int ordinal = 0; ordinal < ours.length; ordinal++) {
      OptionalInt counterpart = other.spec().array().ordinalOf(ours[ordinal]);
      boolean alone = counterpart.isEmpty() || other.spec().skipped().get(counterpart.getAsInt());
      done.set(
          ordinal,
          alone
              ? other.job().state() == JobStatus.State.FINISHED
              : other.succeeded().get(counterpart.getAsInt()));
      never.set(
          ordinal,
          !done.get(ordinal)
              && (allEnded || (!alone && other.ended().get(counterpart.getAsInt()))));
    }
    boolean changed = !done.equals(job.counterpartsDone.put(dependency.job(), done));
    never.andNot(job.createdOrdinals);
    if (!never.isEmpty()) {
      listener.cancelTasks(
          job, never, "its counterpart in " + dependency.shownAs() + " did not succeed");
    }
    if (!job.ended() && (changed || allEnded)) {
      update(job, controls -> allEnded ? without(controls, dependency) : controls);
    }
  }

  private static JobControls without(JobControls controls, Dependency dependency) {
    return controls.withDependencies(
        controls.dependencies().stream().filter(other -> !other.equals(dependency)).toList());
  }

  private void update(BatchJob job, UnaryOperator<JobControls> change) {
    remove(job);
    job.controls = change.apply(job.controls);
    add(job);
    job.updateEligible();
    listener.changed(job);
  }
}
