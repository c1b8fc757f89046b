package org.jobd.daemon.service.keeper;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jobd.daemon.core.batch.Batch;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.status.JobId;

/** Polls the jobs that a keeper's jobs wait for, unless the core will hear of them anyway. */
final class DependencyPoller {
  private static final long POLL_MILLIS = 500;
  private static final int MAX_PENDING_QUERIES = 200;

  private final EventLoop loop;
  private final Batch batch;
  private final Cluster cluster;
  private final Set<JobId> pendingQueries = new HashSet<>();
  private EventLoop.Timer nextRound;

  DependencyPoller(EventLoop loop, Batch batch, Cluster cluster) {
    this.loop = loop;
    this.batch = batch;
    this.cluster = cluster;
    this.nextRound = loop.atMultipleOf(POLL_MILLIS, this::pollAll);
  }

  void stop() {
    nextRound.cancel();
  }

  /** A new job need not wait for the next round of polls. */
  void pollNow(List<Dependency> dependencies) {
    dependencies.stream()
        .map(dependency -> dependency.job().wholeJob())
        .filter(batch::isPolled)
        .forEach(this::poll);
  }

  private void pollAll() {
    nextRound = loop.atMultipleOf(POLL_MILLIS, this::pollAll);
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
