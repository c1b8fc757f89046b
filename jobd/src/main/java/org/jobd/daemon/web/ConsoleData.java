package org.jobd.daemon.web;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.cli.jobctl.JsonDocuments;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobStatus;

/**
 * The console's source of data, which it fetches from the event loop. The methods block, and throw
 * CompletionException on a timeout.
 */
public final class ConsoleData {
  private static final int HISTORY_JOBS = 2000;
  private static final long TIMEOUT_SECONDS = 10;

  /** The overview is cached this long, so that more viewers do not cause more queries. */
  private static final long OVERVIEW_TTL_MILLIS = 900;

  private final EventLoop loop;
  private final Cluster cluster;
  private final Supplier<Map<JobStatus.State, Long>> ended;
  private String overview = "";
  private long overviewExpiryMillis = Long.MIN_VALUE;

  /** {@code ended} counts the ended jobs that were submitted on this host, by final state. */
  public ConsoleData(EventLoop loop, Cluster cluster, Supplier<Map<JobStatus.State, Long>> ended) {
    this.loop = loop;
    this.cluster = cluster;
    this.ended = ended;
  }

  List<HostStatus> hosts() {
    return this.<List<HostStatus>>callOnLoop(answer -> answer.accept(cluster.hosts())).join();
  }

  QueueHealth queueHealth() {
    return this.<QueueHealth>callOnLoop(answer -> answer.accept(cluster.queueHealth())).join();
  }

  Reply jobs() {
    return askAll(Query.Verb.LIST, Query.MAX_ITEMS).join();
  }

  Reply ownJobs() {
    return this.<Reply>callOnLoop(
            answer -> cluster.ask("", query(Query.Verb.LIST, Query.MAX_ITEMS), answer))
        .join();
  }

  Map<JobStatus.State, Long> ended() {
    return this.<Map<JobStatus.State, Long>>callOnLoop(answer -> answer.accept(ended.get())).join();
  }

  synchronized String overview() {
    if (EventLoop.millis() >= overviewExpiryMillis) {
      CompletableFuture<Reply> jobs = askAll(Query.Verb.LIST, Query.MAX_ITEMS);
      Reply history = askAll(Query.Verb.HISTORY, HISTORY_JOBS).join();
      overview =
          JsonDocuments.overview(
              hosts(), queueHealth(), jobs.join(), history, System.currentTimeMillis());
      overviewExpiryMillis = EventLoop.millis() + OVERVIEW_TTL_MILLIS;
    }
    return overview;
  }

  private CompletableFuture<Reply> askAll(Query.Verb verb, int count) {
    return callOnLoop(answer -> cluster.askAll(query(verb, count), answer));
  }

  private static Query query(Query.Verb verb, int count) {
    return Query.forJobsOf(verb, Query.Requester.ANYONE, "", 0).withCount(count);
  }

  private <T> CompletableFuture<T> callOnLoop(Consumer<Consumer<T>> call) {
    CompletableFuture<T> answer = new CompletableFuture<>();
    loop.soon(() -> call.accept(answer::complete));
    return answer.orTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS);
  }
}
