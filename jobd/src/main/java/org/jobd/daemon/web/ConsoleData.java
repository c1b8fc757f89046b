package org.jobd.daemon.web;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.query.Search;
import org.jobd.jsh.status.JobStatus;

/**
 * The console's source of data, which it fetches from the event loop. The futures complete on the
 * console's own threads, so nothing that follows from them holds up the loop.
 */
public final class ConsoleData {
  private static final int THREADS = 2;

  /** More than all connections and all pending searches can need at once. */
  private static final int MAX_QUEUED = 2048;

  private final EventLoop loop;
  private final Cluster cluster;
  private final Supplier<Map<JobStatus.State, Long>> ended;
  private final ThreadPoolExecutor threads =
      new ThreadPoolExecutor(
          THREADS,
          THREADS,
          1,
          TimeUnit.MINUTES,
          new ArrayBlockingQueue<>(MAX_QUEUED),
          work -> EventLoop.daemonThread("console-data", work));

  /** {@code ended} counts the ended jobs that were submitted on this host, by final state. */
  public ConsoleData(EventLoop loop, Cluster cluster, Supplier<Map<JobStatus.State, Long>> ended) {
    this.loop = loop;
    this.cluster = cluster;
    this.ended = ended;
    threads.allowCoreThreadTimeOut(true);
  }

  CompletableFuture<List<HostStatus>> hosts() {
    return callOnLoop(answer -> answer.accept(cluster.hosts()));
  }

  CompletableFuture<QueueHealth> queueHealth() {
    return callOnLoop(answer -> answer.accept(cluster.queueHealth()));
  }

  CompletableFuture<Reply> jobs() {
    return callOnLoop(answer -> cluster.askAll(listing(), answer));
  }

  CompletableFuture<Reply> ownJobs() {
    return callOnLoop(answer -> cluster.ask("", listing(), answer));
  }

  CompletableFuture<Map<JobStatus.State, Long>> ended() {
    return callOnLoop(answer -> answer.accept(ended.get()));
  }

  /** The reply always has findings, of the kind that the search's subject calls for. */
  CompletableFuture<Reply> search(Search search) {
    return callOnLoop(answer -> cluster.askAll(Query.forSearch(search), answer));
  }

  private static Query listing() {
    return Query.forJobsOf(Query.Verb.LIST, Query.Requester.ANYONE, "", 0);
  }

  private <T> CompletableFuture<T> callOnLoop(Consumer<Consumer<T>> call) {
    CompletableFuture<T> answer = new CompletableFuture<>();
    loop.soon(() -> call.accept(answer::complete));
    return answer.thenApplyAsync(value -> value, threads);
  }
}
