package org.jobd.daemon.web;

import java.util.concurrent.CompletableFuture;
import org.jobd.jsh.query.Findings;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.query.Search;
import org.jobd.jsh.report.Json;

/** The attempts in a span of time. If the request names no span, it is that of the latest work. */
final class TimelineDocument {
  private static final int MAX_BARS = 1500;

  /** While work goes on, the span is at least this long, so that it does not change fitfully. */
  private static final long MIN_LIVE_MILLIS = 10_000;

  private static final long IDLE_MILLIS = 60_000;

  private TimelineDocument() {}

  static CompletableFuture<Json> fetch(ConsoleData data, Parameters parameters) {
    long now = System.currentTimeMillis();
    Search.Filter filter = parameters.filter(now);
    if (parameters.millis("from").isPresent() || parameters.millis("span").isPresent()) {
      return fetch(data, filter.between(filter.fromMillis(), parameters.millis("to").orElse(now)));
    }
    return data.search(Search.of(Search.Subject.WORK, Search.Filter.ALL, 1))
        .thenCompose(
            reply -> fetch(data, around((Findings.Work) reply.findings().orElseThrow(), filter)));
  }

  private static Search.Filter around(Findings.Work work, Search.Filter filter) {
    long now = System.currentTimeMillis();
    long margin = Math.max(10, (work.toMillis() - work.fromMillis()) / 50);
    if (work.kind() == Findings.Work.Kind.NONE) {
      return filter.between(now - IDLE_MILLIS, now);
    }
    return work.isOver() && work.toMillis() < now - MIN_LIVE_MILLIS
        ? filter.between(work.fromMillis() - margin, work.toMillis() + margin)
        : filter.between(Math.min(work.fromMillis() - margin, now - MIN_LIVE_MILLIS), now);
  }

  private static CompletableFuture<Json> fetch(ConsoleData data, Search.Filter filter) {
    if (filter.toMillis() <= filter.fromMillis()) {
      throw new IllegalArgumentException(
          "the address has a span of time that ends before it begins");
    }
    return data.search(Search.of(Search.Subject.TIMELINE, filter, MAX_BARS))
        .thenApply(reply -> json(filter, reply));
  }

  private static Json json(Search.Filter filter, Reply reply) {
    Findings.Timeline timeline = (Findings.Timeline) reply.findings().orElseThrow();
    return new Json()
        .put("from", filter.fromMillis())
        .put("to", filter.toMillis())
        .put("bars", timeline.bars().stream().map(RowJson::of).toList())
        .put(
            "busy",
            timeline.busy().entrySet().stream()
                .map(host -> new Json().put("host", host.getKey()).put("millis", host.getValue()))
                .toList())
        .putOrNull("missing", reply.error().orElse(""));
  }
}
