package org.jobd.daemon.service;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.service.controller.QueueClient;
import org.jobd.daemon.service.keeper.Keeper;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.SlurmIds;

/**
 * Sends a query about one job to whoever keeps it. An id names the submitting host whether that
 * host or the controllers keep the job, so both may have to be asked.
 */
final class JobRouter {
  /** Asks a host, which may be this one, about the jobs that it keeps for itself. */
  interface HostAsker {
    void ask(String host, Query query, Consumer<Reply> answer);
  }

  private final Node node;
  private final Keeper own;
  private final HostAsker hosts;
  private final QueueClient controllers;

  JobRouter(Node node, Keeper own, HostAsker hosts, QueueClient controllers) {
    this.node = node;
    this.own = own;
    this.hosts = hosts;
    this.controllers = controllers;
  }

  void ask(Query query, Consumer<Reply> answer) {
    Search search = new Search(query, answer);
    if (query.jobHost().isEmpty()) {
      addKeepersOfSlurmId(search);
    } else {
      if (!query.jobHost().equals(node.name()) || !own.hasLive(query.jobNumber())) {
        search.addQueues();
      }
      search.addHost(query.jobHost());
    }
    search.next();
  }

  /**
   * A block of ids can pass to another host when jobd.hosts changes, so the others are asked too.
   */
  private void addKeepersOfSlurmId(Search search) {
    List<HostStatus> all = node.membership().statuses();
    Map<String, Long> blocks = SlurmIds.blocks(all.stream().map(HostStatus::name).toList());
    Predicate<HostStatus> hasBlock =
        host -> blocks.getOrDefault(host.name(), 0L) == SlurmIds.blockOf(search.query.jobNumber());
    all.stream().filter(hasBlock).forEach(host -> search.addHost(host.name()));
    search.addQueues();
    all.stream()
        .filter(hasBlock.negate())
        .filter(host -> host.isSelf() || host.isReachable())
        .forEach(host -> search.addHost(host.name()));
  }

  /** Tells a job that is not kept from one that is kept but lacks the named task. */
  static boolean saysNoSuchJob(Query query, Reply reply) {
    return reply.error().equals(noSuchJob(query).error());
  }

  private static Reply noSuchJob(Query query) {
    return Reply.noSuchJob(new JobId(query.jobNumber(), query.jobHost()).toString());
  }

  /** Asks keepers in turn. Any may be away, so the job is unknown only if all of them say so. */
  private final class Search {
    final Query query;
    private final Consumer<Reply> answer;
    private final Queue<Runnable> keepers = new ArrayDeque<>();
    private boolean knowsAQueue;
    private Optional<Reply> unanswered = Optional.empty();

    Search(Query query, Consumer<Reply> answer) {
      this.query = query;
      this.answer = answer;
    }

    void addQueues() {
      for (OptionalLong queue : node.controllers().queues()) {
        knowsAQueue = true;
        keepers.add(
            () ->
                controllers.ask(
                    queue, query, reply -> reply.ifPresentOrElse(this::answered, this::next)));
      }
    }

    void addHost(String host) {
      keepers.add(
          () -> {
            if (unanswered.isPresent() && node.membership().find(host) == null) {
              next();
            } else {
              hosts.ask(host, query, reply -> hostAnswered(host, reply));
            }
          });
    }

    private void hostAnswered(String host, Reply reply) {
      if (reply.errorKind() == Reply.ErrorKind.ASK_CONTROLLERS && !knowsAQueue) {
        answered(
            Reply.temporaryFailure(
                host
                    + " sends its jobs to controllers that this host has not heard from; set the same `controllers` in jobd.conf here"));
      } else if (reply.errorKind() == Reply.ErrorKind.ASK_CONTROLLERS
          || (reply.isUnknownJob() && saysNoSuchJob(query, reply))) {
        next();
      } else {
        answered(reply);
      }
    }

    private void answered(Reply reply) {
      if (reply.isUnanswered()) {
        unanswered = unanswered.or(() -> Optional.of(reply));
        next();
      } else {
        answer.accept(reply);
      }
    }

    void next() {
      Runnable keeper = keepers.poll();
      if (keeper == null) {
        answer.accept(unanswered.orElse(noSuchJob(query)));
      } else {
        keeper.run();
      }
    }
  }
}
