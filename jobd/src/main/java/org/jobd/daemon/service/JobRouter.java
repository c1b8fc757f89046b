package org.jobd.daemon.service;

import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.service.controller.QueueClient;
import org.jobd.daemon.service.keeper.Keeper;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.SlurmIds;

/**
 * Sends a query about one job to whoever keeps it. An id names the submitting host whether that
 * host or the controllers keep the job, so both may have to be asked.
 */
final class JobRouter {
  /** Somewhere that the job may be kept. The answer is empty if it is not kept there. */
  private interface Source {
    void ask(Consumer<Optional<Reply>> answer);
  }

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
    if (query.jobHost().isEmpty()) {
      askInTurn(sourcesOfSlurmId(query).iterator(), Long.toString(query.jobNumber()), answer);
    } else if (query.jobHost().equals(node.name()) && own.hasLive(query.jobNumber())) {
      hosts.ask(query.jobHost(), query, answer);
    } else {
      askControllersThenHost(query, answer);
    }
  }

  /** Either may be away. The job is unknown only if both say so. */
  private void askControllersThenHost(Query query, Consumer<Reply> answer) {
    askInTurn(
        queues(query).iterator(),
        fromQueue -> {
          if (fromQueue.filter(reply -> !reply.isUnanswered()).isPresent()) {
            answer.accept(fromQueue.get());
          } else {
            hosts.ask(
                query.jobHost(),
                query,
                fromHost ->
                    answer.accept(
                        fromHost.isUnknownJob() || fromHost.isUnanswered()
                            ? fromQueue.orElse(fromHost)
                            : fromHost));
          }
        });
  }

  private Stream<Source> queues(Query query) {
    return node.controllers().queues().stream()
        .map(queue -> answer -> controllers.ask(queue, query, answer));
  }

  /**
   * A block of ids can pass to another host when jobd.hosts changes, so the others are asked too.
   */
  private Stream<Source> sourcesOfSlurmId(Query query) {
    List<HostStatus> all = node.membership().statuses();
    Map<String, Long> blocks = SlurmIds.blocks(all.stream().map(HostStatus::name).toList());
    Predicate<HostStatus> hasBlock =
        host -> blocks.getOrDefault(host.name(), 0L) == SlurmIds.blockOf(query.jobNumber());
    Function<HostStatus, Source> source =
        host ->
            answer ->
                hosts.ask(
                    host.name(),
                    query,
                    reply ->
                        answer.accept(
                            Optional.of(reply)
                                .filter(
                                    found ->
                                        !found.equals(
                                            Reply.noSuchJob(Long.toString(query.jobNumber()))))));
    return Stream.of(
            all.stream().filter(hasBlock).map(source),
            queues(query),
            all.stream()
                .filter(hasBlock.negate())
                .filter(host -> host.isSelf() || host.isReachable())
                .map(source))
        .flatMap(sources -> sources);
  }

  private static void askInTurn(Iterator<Source> sources, String id, Consumer<Reply> answer) {
    askInTurn(sources, reply -> answer.accept(reply.orElse(Reply.noSuchJob(id))));
  }

  private static void askInTurn(Iterator<Source> sources, Consumer<Optional<Reply>> answer) {
    if (!sources.hasNext()) {
      answer.accept(Optional.empty());
      return;
    }
    sources
        .next()
        .ask(
            reply -> {
              if (reply.isPresent()) {
                answer.accept(reply);
              } else {
                askInTurn(sources, answer);
              }
            });
  }
}
