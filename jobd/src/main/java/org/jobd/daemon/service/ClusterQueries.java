package org.jobd.daemon.service;

import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.io.Throttle;
import org.jobd.daemon.service.controller.QueueClient;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Text;

/**
 * Sends a query to every keeper of jobs, and merges the replies. Where a keeper does not answer,
 * the hosts that run its tasks can still list and end them.
 */
final class ClusterQueries {
  private static final int MAX_CONCURRENT = 4;

  private final Node node;
  private final JobRouter.HostAsker hosts;
  private final QueueClient controllers;

  /**
   * The replies of all hosts are held in memory together, so only a few queries of each kind run at
   * once.
   */
  private final Map<Query.Verb, Throttle> throttles = new EnumMap<>(Query.Verb.class);

  /** The replies to one query, in the order of jobd.hosts, and then those of the controllers. */
  private record Replies(List<HostStatus> hosts, List<Reply> all) {
    /**
     * Returns whether a job of this submitting host could be with a keeper that has not answered.
     */
    Predicate<String> mayLackJobsOf() {
      Set<String> silent = new HashSet<>();
      for (int i = 0; i < hosts.size(); i++) {
        if (isAway(hosts.get(i)) || all.get(i).failed()) {
          silent.add(hosts.get(i).name());
        }
      }
      return all.stream().skip(hosts.size()).anyMatch(Reply::failed)
          ? host -> true
          : silent::contains;
    }

    boolean isComplete() {
      return hosts.stream().noneMatch(ClusterQueries::isAway)
          && all.stream().noneMatch(Reply::failed);
    }
  }

  ClusterQueries(Node node, JobRouter.HostAsker hosts, QueueClient controllers) {
    this.node = node;
    this.hosts = hosts;
    this.controllers = controllers;
  }

  private static boolean isAway(HostStatus host) {
    return !host.isSelf() && !host.isReachable();
  }

  void askAll(Query query, Consumer<Reply> callback) {
    throttles
        .computeIfAbsent(query.verb(), verb -> new Throttle(MAX_CONCURRENT))
        .request(
            permit -> {
              Consumer<Reply> answer =
                  reply -> {
                    permit.release();
                    callback.accept(reply);
                  };
              gather(
                  query,
                  replies -> {
                    Reply merged = merge(query, replies);
                    if (query.verb() == Query.Verb.LIST && !replies.isComplete()) {
                      addRuns(query, merged, replies.mayLackJobsOf(), answer);
                    } else if (query.verb() == Query.Verb.CANCEL_ALL && !replies.isComplete()) {
                      askAll(
                          query.withVerb(Query.Verb.CANCEL_RUNS),
                          ended -> answer.accept(withJobs(merged, ended.jobs())));
                    } else {
                      answer.accept(merged);
                    }
                  });
            });
  }

  private void addRuns(
      Query query, Reply listing, Predicate<String> mayLackJobsOf, Consumer<Reply> answer) {
    Set<String> listed = listing.jobs().stream().map(JobStatus::id).collect(Collectors.toSet());
    askAll(
        query.withVerb(Query.Verb.LIST_RUNS),
        runs ->
            answer.accept(
                withJobs(
                    listing,
                    runs.jobs().stream()
                        .filter(
                            job ->
                                !listed.contains(job.id())
                                    && mayLackJobsOf.test(job.jobId().host()))
                        .toList())));
  }

  private static Reply withJobs(Reply reply, List<JobStatus> more) {
    return new Reply(
        reply.error(),
        reply.errorKind(),
        Stream.concat(reply.jobs().stream(), more.stream()).toList());
  }

  private void gather(Query query, Consumer<Replies> answer) {
    List<HostStatus> statuses = node.membership().statuses();
    List<OptionalLong> queues = isAboutRuns(query) ? List.of() : node.controllers().queues();
    Map<Integer, Reply> arrived = new TreeMap<>();
    BiConsumer<Integer, Reply> collect =
        (position, reply) -> {
          arrived.put(position, reply);
          if (arrived.size() == statuses.size() + queues.size()) {
            answer.accept(new Replies(statuses, List.copyOf(arrived.values())));
          }
        };
    IntStream.range(0, statuses.size())
        .forEach(i -> askHost(statuses.get(i), query, reply -> collect.accept(i, reply)));
    IntStream.range(0, queues.size())
        .forEach(
            i ->
                controllers.ask(
                    queues.get(i),
                    query,
                    reply ->
                        collect.accept(statuses.size() + i, reply.orElse(Reply.of(List.of())))));
  }

  private static boolean isAboutRuns(Query query) {
    return query.verb() == Query.Verb.LIST_RUNS || query.verb() == Query.Verb.CANCEL_RUNS;
  }

  private void askHost(HostStatus host, Query query, Consumer<Reply> answer) {
    if (!isAway(host)) {
      hosts.ask(host.name(), query, answer);
    } else if (isAboutRuns(query)
        || (host.state() == HostStatus.State.DOWN && query.verb() != Query.Verb.CANCEL_ALL)) {
      answer.accept(Reply.of(List.of()));
    } else {
      answer.accept(
          Reply.temporaryFailure(
              host.name() + " is " + Text.word(host.state()) + ", so its jobs are left out"));
    }
  }

  private static Reply merge(Query query, Replies replies) {
    List<JobStatus> jobs = replies.all.stream().flatMap(reply -> reply.jobs().stream()).toList();
    if (query.verb() == Query.Verb.HISTORY) {
      jobs =
          jobs.stream()
              .sorted(
                  Comparator.<JobStatus>comparingLong(job -> job.usage().endMillis())
                      .thenComparingLong(JobStatus::number))
              .skip(Math.max(0, jobs.size() - query.count()))
              .toList();
    } else if (isAboutRuns(query)) {
      jobs =
          RunService.join(jobs.stream()).stream()
              .map(
                  job ->
                      job.withReason(
                          "the daemon that keeps it does not answer, so only the tasks that run are known"))
              .toList();
    }
    Reply own =
        replies.all.get(
            IntStream.range(0, replies.hosts.size())
                .filter(i -> replies.hosts.get(i).isSelf())
                .findFirst()
                .orElseThrow());
    List<String> errors = replies.all.stream().flatMap(reply -> reply.error().stream()).toList();
    return new Reply(
        errors.isEmpty() ? Optional.empty() : Optional.of(Text.abbreviateList(errors)),
        !own.failed()
                || !own.jobs().isEmpty()
                || !own.details().isEmpty()
                || query.verb() == Query.Verb.LIST
            ? Reply.ErrorKind.TEMPORARY
            : Reply.ErrorKind.PERMANENT,
        jobs,
        replies.all.stream().flatMap(reply -> reply.details().stream()).toList(),
        replies.all.stream().flatMap(reply -> reply.usage().stream()).toList());
  }
}
