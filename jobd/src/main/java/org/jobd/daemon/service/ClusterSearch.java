package org.jobd.daemon.service;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.core.cluster.QueueRoute;
import org.jobd.daemon.io.Throttle;
import org.jobd.daemon.service.controller.QueueClient;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.query.Findings;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.query.Row;
import org.jobd.jsh.query.Search;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Text;

/**
 * Sends a search to every keeper that could have an answer. Each answer is folded into the result
 * as it comes, so the memory that a search takes does not grow with the cluster.
 */
final class ClusterSearch {
  private static final int MAX_CONCURRENT = 8;

  /**
   * A measured skew wavers. Smaller changes are ignored, which keeps the pages of a list steady.
   */
  private static final long SKEW_STEP_MILLIS = 50;

  private final Node node;
  private final JobRouter.HostAsker hosts;
  private final QueueClient controllers;
  private final ClusterQueries clusterQueries;
  private final Map<String, Long> skews = new HashMap<>();
  private final Throttle throttle = new Throttle(MAX_CONCURRENT);

  ClusterSearch(
      Node node,
      JobRouter.HostAsker hosts,
      QueueClient controllers,
      ClusterQueries clusterQueries) {
    this.node = node;
    this.hosts = hosts;
    this.controllers = controllers;
    this.clusterQueries = clusterQueries;
  }

  /** The reply always has findings. Its error names the keepers whose jobs are left out. */
  void search(Search search, Consumer<Reply> answer) {
    throttle.request(
        permit -> new Gathering(search, answer.andThen(unused -> permit.release())).begin());
  }

  private long skewOf(String host) {
    return node.membership().statuses().stream()
        .filter(status -> status.name().equals(host))
        .mapToLong(this::skewOf)
        .findFirst()
        .orElse(0);
  }

  private long skewOf(HostStatus host) {
    long measured = host.isSelf() ? 0 : host.clockSkewMillis();
    if (Math.abs(measured - skews.getOrDefault(host.name(), 0L)) > SKEW_STEP_MILLIS) {
      skews.put(host.name(), measured);
    }
    return skews.getOrDefault(host.name(), 0L);
  }

  private final class Gathering {
    private final Search search;
    private final Consumer<Reply> answer;
    private final Set<String> errors = new TreeSet<>();
    private final Set<String> awayHosts = new HashSet<>();
    private boolean isQueueAway;
    private Findings findings;
    private int pending = 1;

    Gathering(Search search, Consumer<Reply> answer) {
      this.search = search;
      this.answer = answer;
      this.findings = Findings.none(search);
    }

    void begin() {
      skews.keySet().removeIf(host -> node.membership().find(host) == null);
      for (HostStatus host : node.membership().statuses()) {
        if (search.filter().origin().map(host.name()::equals).orElse(true)) {
          ask(host);
        }
      }
      if (search.subject() != Search.Subject.BUILDS && search.filter().build().isEmpty()) {
        node.controllers().queues().forEach(this::ask);
      }
      arrived();
    }

    private void ask(HostStatus host) {
      if (!host.isSelf() && !host.isReachable()) {
        awayHosts.add(host.name());
        return;
      }
      pending++;
      hosts.ask(host.name(), Query.forSearch(search.forClockAhead(skewOf(host))), this::fold);
    }

    private void ask(OptionalLong queue) {
      long skew =
          node.controllers().route(queue) instanceof QueueRoute.Leader leader
              ? skewOf(leader.host())
              : 0;
      pending++;
      controllers.ask(
          queue,
          Query.forSearch(search.forClockAhead(skew)),
          reply -> {
            isQueueAway |= reply.filter(Reply::failed).isPresent();
            fold(reply.orElse(Reply.of(List.of())));
          });
    }

    private void fold(Reply reply) {
      reply.error().ifPresent(errors::add);
      reply.findings().ifPresent(found -> findings = findings.plus(found, search));
      arrived();
    }

    private void arrived() {
      if (--pending > 0) {
        return;
      }
      if (search.subject() == Search.Subject.JOBS
          && search.filter().allows(JobStatus.State.RUNNING)
          && (node.controllers().queues().isEmpty() ? !awayHosts.isEmpty() : isQueueAway)) {
        clusterQueries.askAll(
            Query.forJobsOf(Query.Verb.LIST_RUNS, Query.Requester.ANYONE, "", 0),
            this::finishWithRuns);
      } else {
        finish();
      }
    }

    /**
     * The jobs of a keeper that is away are known only where their tasks run. What a keeper has
     * said comes first.
     */
    private void finishWithRuns(Reply runs) {
      List<Row> rows =
          runs.jobs().stream()
              .filter(job -> isQueueAway || awayHosts.contains(job.jobId().host()))
              .map(
                  job ->
                      new Row.Job(
                          job.shifted(System.currentTimeMillis() - job.usage().endMillis())))
              .filter(
                  row -> row.matches(search.filter()) && row.key(search.order()) <= search.maxKey())
              .<Row>map(row -> row)
              .toList();
      findings = new Findings.Page(rows.size(), rows).plus(findings, search);
      finish();
    }

    private void finish() {
      answer.accept(
          new Reply(
                  errors.isEmpty() ? Optional.empty() : Optional.of(Text.abbreviateList(errors)),
                  Reply.ErrorKind.TEMPORARY,
                  List.of())
              .withFindings(Optional.of(findings)));
    }
  }
}
