package org.jobd.daemon.web;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.query.Findings;
import org.jobd.jsh.query.Search;
import org.jobd.jsh.report.HostViews;
import org.jobd.jsh.report.Json;

/**
 * The hosts, and what is wrong with the cluster. What only other hosts know is a document of its
 * own, so that a host that has just gone silent does not hold up the rest.
 */
final class StatusDocument {
  private static final int MAX_TROUBLES = 10;

  private StatusDocument() {}

  static CompletableFuture<Json> fetch(ConsoleData data) {
    return data.hosts().thenCombine(data.queueHealth(), StatusDocument::json);
  }

  private static Json json(List<HostStatus> hosts, QueueHealth queue) {
    return new Json()
        .put("now", System.currentTimeMillis())
        .put(
            "self",
            hosts.stream().filter(HostStatus::isSelf).map(HostStatus::name).findAny().orElse(""))
        .put("alerts", Alerts.of(hosts, queue))
        .put(
            "hosts",
            hosts.stream()
                .map(
                    host ->
                        HostViews.json(host, queue)
                            .put("takesJobs", host.takesJobs())
                            .put("alerts", Alerts.of(host)))
                .toList());
  }

  /** Asks each daemon what is wrong with its files. */
  static CompletableFuture<Json> fetchTroubles(ConsoleData data) {
    return data.search(Search.of(Search.Subject.TROUBLE, Search.Filter.ALL, MAX_TROUBLES))
        .thenApply(reply -> (Findings.Troubles) reply.findings().orElseThrow())
        .thenApply(troubles -> new Json().put("alerts", troubles.sentences()));
  }
}
