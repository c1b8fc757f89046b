package org.jobd.daemon.core.build;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.text.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * Works out which jobs of one build waited for which, and at its end stores each job's longest
 * path.
 *
 * <p>A job waited for the jobs that made the files that it names, and for the line before it in its
 * recipe. Phony targets and sub-makes hide the rest, so a job is also taken to have waited for the
 * one that ended just before it came.
 */
final class BuildGraph {
  private static final int MAX_EDGES = 10 * Profiles.MAX_JOBS;

  /** make may need this long after a job to start the next, as when it enters a directory. */
  private static final long MAX_REACTION_MILLIS = 1000;

  /** If no job has come for this long, then make has none that it could start. */
  private static final long PAUSE_MILLIS = 100;

  private final Profiles profiles;
  private final Clock clock;
  private final Map<Long, Step> steps = new LinkedHashMap<>();

  /** For each target, the latest line of its recipe. */
  private final Map<Long, Step> byTarget = new HashMap<>();

  private int arrivals;
  private int edges;
  private int unfinished;
  private int mostUnfinished;

  /** The job that ended last, unless its end may only have freed one of make's -j tokens. */
  private @Nullable Step lastEnded;

  private long lastEventMillis;
  private long lastArrivalMillis;

  /** As {@link #lastEnded}, unless jobs were coming anyway when it ended. */
  private @Nullable Step lastEndedInPause;

  private Step.@Nullable Chain longestChain;

  BuildGraph(Profiles profiles, Clock clock) {
    this.profiles = profiles;
    this.clock = clock;
  }

  Step arrived(Request request) {
    String user = request.constraints().user();
    Launch.Location location = request.launch().location();
    long target =
        request.target().isEmpty()
            ? Keys.ofCommand(user, location.directory(), request.launch().program().argv())
            : Keys.ofFile(user, location.directory(), request.target());
    Step lineBefore = byTarget.get(target);
    long key = lineBefore == null ? target : Keys.ofNextLine(lineBefore.key());
    Step step = new Step(key, profiles.job(key), arrivals++);
    if (steps.size() < Profiles.MAX_JOBS && edges < MAX_EDGES) {
      Set<Step> named = new LinkedHashSet<>(lineBefore == null ? List.of() : List.of(lineBefore));
      for (Bytes input : location.inputs()) {
        Optional.ofNullable(byTarget.get(Keys.ofFile(user, location.directory(), input)))
            .ifPresent(named::add);
      }
      step.predecessors = predecessors(named);
      for (Step before : step.predecessors) {
        if (named.contains(before) || before == lastEndedInPause) {
          step.chainBefore = longer(step.chainBefore, before.chain);
        }
      }
      edges += step.predecessors.size();
      steps.put(key, step);
      byTarget.put(target, step);
    }
    mostUnfinished = Math.max(mostUnfinished, ++unfinished);
    lastEventMillis = clock.millis();
    lastArrivalMillis = lastEventMillis;
    return step;
  }

  /** A named job that has only just ended explains the arrival better than the very last one. */
  private List<Step> predecessors(Set<Step> named) {
    named.removeIf(step -> !step.hasEnded());
    Step trigger = lastEnded;
    if (trigger != null
        && clock.millis() - lastEventMillis <= MAX_REACTION_MILLIS
        && named.stream().noneMatch(step -> step.arrivalsAtEnd >= trigger.arrivalsAtEnd)) {
      return Stream.concat(named.stream(), Stream.of(trigger)).distinct().toList();
    }
    return List.copyOf(named);
  }

  /** A chain that is too long to list loses its first jobs. */
  List<String> criticalPath(int maxJobs) {
    Deque<String> path = new ArrayDeque<>();
    for (Step.Chain link = longestChain;
        link != null && path.size() < maxJobs;
        link = link.before()) {
      path.addFirst(link.jobId());
    }
    return List.copyOf(path);
  }

  private static Step.@Nullable Chain longer(Step.@Nullable Chain one, Step.@Nullable Chain other) {
    return one == null || (other != null && other.runMillis() >= one.runMillis()) ? other : one;
  }

  void ended(Step step, String jobId, long runMillis) {
    Step.Chain before = step.chainBefore;
    step.chain =
        new Step.Chain(jobId, before, runMillis + (before == null ? 0 : before.runMillis()));
    longestChain = longer(longestChain, step.chain);
    step.arrivalsAtEnd = arrivals;
    boolean mayBeAtJobLimit = unfinished-- >= mostUnfinished - mostUnfinished / 4;
    lastEnded = mayBeAtJobLimit ? null : step;
    boolean isInPause = unfinished == 0 || clock.millis() - lastArrivalMillis >= PAUSE_MILLIS;
    lastEndedInPause = isInPause ? lastEnded : null;
    lastEventMillis = clock.millis();
  }

  /** Goes through the jobs backwards, since each arrived after all those that it waited for. */
  void store(long project) {
    Map<Step, Step> successors = new HashMap<>();
    List<Step> backwards = new ArrayList<>(steps.values());
    Collections.reverse(backwards);
    int jobs = 0;
    long workMillis = 0;
    @Nullable Step first = null;
    for (Step step : backwards) {
      Optional<JobProfile> ran = profiles.job(step.key());
      if (ran.isPresent()) {
        profiles.put(step.key(), withSuccessor(step, ran.get(), successors.get(step)));
        step.predecessors.forEach(before -> successors.merge(before, step, this::withLongerPath));
        jobs++;
        workMillis += ran.get().runMillis();
        first = first == null ? step : withLongerPath(first, step);
      }
    }
    if (first != null) {
      profiles.put(project, new BuildProfile(jobs, workMillis, pathMillis(first), first.key()));
    }
  }

  /** The successor of earlier builds is kept, unless this build shows that it does not wait. */
  private JobProfile withSuccessor(Step step, JobProfile profile, @Nullable Step seen) {
    Step old = steps.get(profile.successor());
    JobProfile kept =
        old == null
            ? profile
            : old.number < step.arrivalsAtEnd
                ? profile.followedBy(Keys.NONE, 0)
                : profile.followedBy(old.key(), pathMillis(old));
    return seen != null && pathMillis(seen) >= kept.afterMillis()
        ? profile.followedBy(seen.key(), pathMillis(seen))
        : kept;
  }

  private Step withLongerPath(Step one, Step other) {
    return pathMillis(other) >= pathMillis(one) ? other : one;
  }

  private long pathMillis(Step step) {
    return profiles.job(step.key()).map(JobProfile::pathMillis).orElse(0L);
  }
}
