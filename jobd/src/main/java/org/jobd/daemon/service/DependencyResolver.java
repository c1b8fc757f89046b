package org.jobd.daemon.service;

import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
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

/** Checks the dependencies of a new job, on the host where it is submitted. */
record DependencyResolver(Cluster cluster) {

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
    JobId job = found.detail().map(JobDetail::id).orElse(found.job().jobId());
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
}
