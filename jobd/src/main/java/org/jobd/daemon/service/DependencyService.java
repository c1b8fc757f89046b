package org.jobd.daemon.service;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.SlurmIds;
import org.jobd.jsh.text.Bytes;

/** Checks the dependencies of a new job, and polls the jobs that it then waits for. */
final class DependencyService {
  private static final long POLL_MILLIS = 500;
  private static final int MAX_PENDING_QUERIES = 200;

  private final Batch batch;
  private final Cluster cluster;
  private final Set<JobId> pendingQueries = new HashSet<>();

  DependencyService(EventLoop loop, Batch batch, Cluster cluster) {
    this.batch = batch;
    this.cluster = cluster;
    loop.every(POLL_MILLIS, this::pollAll);
  }

  /**
   * Gives each dependency its job's whole id. One on a job that cannot be found is refused, because
   * its id is probably a typo.
   */
  void resolve(Submission submission, Consumer<List<Dependency>> next, Consumer<Reply> refuse) {
    resolve(
        submission.spec(),
        submission.controls().dependencies().iterator(),
        new LinkedHashSet<>(),
        next,
        refuse);
  }

  private void resolve(
      BatchSpec spec,
      Iterator<Dependency> given,
      Set<Dependency> resolved,
      Consumer<List<Dependency>> next,
      Consumer<Reply> refuse) {
    if (!given.hasNext()) {
      next.accept(List.copyOf(resolved));
      return;
    }
    Dependency dependency = given.next();
    if (dependency.kind() == Dependency.Kind.SINGLETON) {
      cluster.askAll(
          Query.forJobsOf(Query.Verb.QUEUE, Query.Requester.ANYONE, spec.constraints().user(), 0),
          reply -> {
            if (reply.failed()) {
              refuse.accept(
                  Reply.refusal(
                      "cannot tell which jobs have its name: " + reply.error().orElseThrow()));
              return;
            }
            List<JobDetail> namesakes =
                reply.details().stream()
                    .filter(other -> nameOf(other.spec()).equals(nameOf(spec)))
                    .toList();
            namesakes.stream()
                .skip(Math.max(0, namesakes.size() - JobControls.MAX_DEPENDENCIES))
                .forEach(
                    other ->
                        resolved.add(
                            new Dependency(
                                Dependency.Kind.ENDED,
                                other.id(),
                                0,
                                other.spec().slurmJobId(other.job().id()))));
            resolve(spec, given, resolved, next, refuse);
          });
      return;
    }
    cluster.ask(
        dependency.job().host(),
        Query.forJob(Query.Verb.PROGRESS, Query.Requester.ANYONE, dependency.job()),
        reply -> {
          if (reply.failed()) {
            refuse.accept(
                Reply.refusal(
                    "cannot wait for " + dependency.job() + ": " + reply.error().orElseThrow()));
          } else {
            resolved.add(onJobFound(dependency, spec, reply));
            resolve(spec, given, resolved, next, refuse);
          }
        });
  }

  private static Bytes nameOf(BatchSpec spec) {
    return spec.slurm().map(SlurmJob::name).orElse(Bytes.of(spec.name()));
  }

  /**
   * Tasks correspond only between two whole arrays. Otherwise the job waits for all of the other.
   */
  private static Dependency onJobFound(Dependency dependency, BatchSpec spec, Reply found) {
    String id = found.job().id();
    JobId job =
        found
            .detail()
            .map(JobDetail::id)
            .orElse(new JobId(found.job().number(), id.substring(id.indexOf('@') + 1)));
    boolean bothArrays =
        spec.array().isArray()
            && job.task().isEmpty()
            && found.detail().filter(other -> other.spec().array().isArray()).isPresent();
    return new Dependency(
        dependency.kind() == Dependency.Kind.CORRESPONDING && !bothArrays
            ? Dependency.Kind.SUCCEEDED
            : dependency.kind(),
        job,
        dependency.delayMinutes(),
        SlurmIds.contains(dependency.job().number()) ? dependency.shownAs() : job.toString());
  }

  /** A new job need not wait for the next round of polls. */
  void pollNow(List<Dependency> dependencies) {
    dependencies.stream()
        .map(dependency -> dependency.job().wholeJob())
        .filter(batch::isPolled)
        .forEach(this::poll);
  }

  private void pollAll() {
    List<JobId> awaited = new ArrayList<>(batch.polledDependencies());
    Collections.shuffle(awaited);
    awaited.forEach(this::poll);
  }

  private void poll(JobId id) {
    if (pendingQueries.size() < MAX_PENDING_QUERIES && pendingQueries.add(id)) {
      cluster.ask(
          id.host(),
          Query.forJob(
              batch.needsProgress(id) ? Query.Verb.PROGRESS : Query.Verb.AWAIT,
              Query.Requester.ANYONE,
              id),
          reply -> {
            pendingQueries.remove(id);
            batch.dependencyPolled(id, reply);
          });
    }
  }
}
