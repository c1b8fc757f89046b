package org.jobd.daemon.web;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jobd.jsh.query.Findings;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.query.Row;
import org.jobd.jsh.query.Search;
import org.jobd.jsh.report.Json;

/**
 * One page of a list of jobs, attempts or builds. A page begins at a row's key, and not at a
 * position, so it stays the same while new rows come in at the top of the list.
 *
 * @param skip how many rows that have the page's first key were on earlier pages
 */
record ListDocument(Search search, int skip, int rows) {
  private static final int MAX_ROWS = 100;

  static CompletableFuture<Json> fetch(ConsoleData data, Parameters parameters) {
    int rows = (int) Math.max(1, parameters.number("rows", MAX_ROWS).orElse(MAX_ROWS));
    int skip = (int) parameters.number("skip", Query.MAX_ITEMS - MAX_ROWS - 1).orElse(0);
    Search search =
        new Search(
            parameters
                .choice(
                    "of",
                    Search.Subject.JOBS,
                    Search.Subject.ATTEMPTS,
                    Search.Subject.SILENT_ATTEMPTS,
                    Search.Subject.BUILDS,
                    Search.Subject.CRITICAL_PATH)
                .orElse(Search.Subject.JOBS),
            parameters.filter(System.currentTimeMillis()),
            parameters.choice("order", Search.Order.values()).orElse(Search.Order.LATEST),
            parameters.number("key", Search.HIGHEST_KEY).orElse(Search.HIGHEST_KEY),
            skip + rows + 1,
            0);
    return data.search(search).thenApply(new ListDocument(search, skip, rows)::json);
  }

  private Json json(Reply reply) {
    Findings.Page page = (Findings.Page) reply.findings().orElseThrow();
    List<Row> found = page.rows();
    int first = (int) Math.min(skip, countWithKey(found, search.maxKey()));
    int end = Math.min(found.size(), first + rows);
    Json json =
        new Json()
            .put("total", page.total())
            .put("isTotalCapped", page.total() >= Findings.Page.MAX_COUNT)
            .put("rows", found.subList(first, end).stream().map(RowJson::of).toList())
            .putOrNull("missing", reply.error().orElse(""));
    if (end < found.size()) {
      long key = found.get(end).key(search.order());
      json.put(
          "next", new Json().put("key", key).put("skip", countWithKey(found.subList(0, end), key)));
    }
    return json;
  }

  private long countWithKey(List<Row> some, long key) {
    return some.stream().filter(row -> row.key(search.order()) == key).count();
  }
}
