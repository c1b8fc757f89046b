package org.jobd.daemon.store;

import static java.util.stream.Collectors.joining;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jobd.jsh.query.BusyTime;
import org.jobd.jsh.query.Findings;
import org.jobd.jsh.query.Row;
import org.jobd.jsh.query.Search;
import org.jobd.jsh.status.BuildStatus;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Text;

/**
 * Answers a {@link Search} from a database: for builds in full, and for jobs and attempts as far as
 * they have ended. It takes and gives times by the asker's clock.
 */
record Searches(Sql sql) {
  /** A stretch of work is followed back no further than this. */
  private static final long MAX_WORK_MILLIS = 3_600_000;

  private static final String ATTEMPT_COLUMNS =
      "t.*, jobs.id, iif(jobs.target = '', jobs.name, jobs.target) AS title, jobs.user, jobs.type, jobs.build";

  /** A FROM and a WHERE clause, in which the table of the rows is called t. */
  private static final class Selection {
    final StringBuilder text;
    final List<Object> values = new ArrayList<>();

    Selection(String from) {
      text = new StringBuilder(" FROM " + from + " WHERE true");
    }

    Selection and(String condition, Object... itsValues) {
      text.append(" AND ").append(condition);
      Collections.addAll(values, itsValues);
      return this;
    }

    Selection andEquals(String column, String value) {
      return value.isEmpty() ? this : and(column + " = ?", value);
    }

    /** States are written out, since only then does SQLite use the index of failures. */
    Selection andStates(Set<JobStatus.State> states) {
      return states.isEmpty()
          ? this
          : and(
              states.stream()
                  .sorted()
                  .map(state -> "t.state = '" + Text.word(state) + "'")
                  .collect(joining(" OR ", "(", ")")));
    }

    Selection andText(String wanted, String... columns) {
      return wanted.isEmpty()
          ? this
          : and(
              "(" + String.join(" || char(10) || ", columns) + ") LIKE ? ESCAPE '\\'",
              "%" + wanted.replaceAll("[\\\\%_]", "\\\\$0") + "%");
    }

    Selection andJobs(Search.Filter filter, String jobs) {
      filter
          .job()
          .ifPresent(
              id ->
                  and(
                      "t.number = ? AND " + jobs + ".id = ?",
                      id.number(),
                      id.wholeJob().toString()));
      filter.build().ifPresent(id -> and(jobs + ".build = ?", id.number()));
      return andEquals(jobs + ".user", filter.user());
    }

    Selection andSpan(Search search, String start) {
      Search.Filter filter = search.filter();
      and("t.ended_ms >= ?", filter.fromMillis() + search.clockAheadMillis());
      return filter.toMillis() == Search.Filter.END_OF_TIME
          ? this
          : and(start + " <= ?", filter.toMillis() + search.clockAheadMillis());
    }
  }

  Findings find(Search search, long nowMillis) throws SQLException {
    Search.Filter filter = search.filter();
    boolean isLatest = search.order() == Search.Order.LATEST;
    return switch (search.subject()) {
      case JOBS -> jobsPage(search, new Selection("jobs AS t"));
      case CRITICAL_PATH ->
          jobsPage(
              search,
              new Selection("jobs AS t")
                  .and(
                      "t.number IN (SELECT value FROM json_each(?))",
                      criticalPath(filter).toString()));
      case ATTEMPTS -> attemptsPage(search, filter);
      case BUILDS ->
          page(
              search,
              builds(search),
              "t.*",
              isLatest ? "t.position" : "t.ended_ms - t.started_ms",
              "",
              row ->
                  new Row.Build(
                      filter.build().isPresent()
                          ? RowCodec.build(row)
                          : withoutDetails(RowCodec.build(row))));
      case TIMELINE -> timeline(search);
      case WORK -> work(nowMillis, search.clockAheadMillis());
      case SILENT_ATTEMPTS, TROUBLE -> Findings.none(search);
    };
  }

  private Findings.Page jobsPage(Search search, Selection jobs) throws SQLException {
    Search.Filter filter = search.filter();
    return page(
        search,
        jobs.andJobs(filter, "t")
            .andStates(filter.states())
            .andSpan(search, "t.submitted_ms")
            .andText(filter.text(), "id", "name", "target", "user", "host", "reason"),
        "t.*",
        search.order() == Search.Order.LATEST ? "t.ended_ms" : "t.run_ms",
        "",
        row -> new Row.Job(RowCodec.job(row)));
  }

  private List<Long> criticalPath(Search.Filter filter) throws SQLException {
    return sql
        .list(
            "SELECT * FROM builds WHERE number = ?",
            RowCodec::build,
            filter.build().map(JobId::number).orElse(0L))
        .stream()
        .flatMap(build -> build.criticalPath().stream())
        .toList();
  }

  private static Selection builds(Search search) {
    Search.Filter filter = search.filter();
    Selection builds =
        new Selection("builds AS t")
            .andEquals("user", filter.user())
            .andStates(filter.states())
            .andSpan(search, "t.started_ms")
            .andText(filter.text(), "id", "command", "directory", "user", "reason");
    filter.build().ifPresent(id -> builds.and("number = ?", id.number()));
    return builds;
  }

  private static BuildStatus withoutDetails(BuildStatus build) {
    return new BuildStatus(
        build.id(),
        build.command(),
        build.user(),
        build.directory(),
        build.state(),
        build.status(),
        build.reason(),
        build.startMillis(),
        build.endMillis(),
        build.jobs(),
        Map.of(),
        List.of());
  }

  private static Selection attempts(Search search, Search.Filter filter, boolean needsJobs) {
    boolean joins =
        needsJobs
            || filter.origin().isPresent()
            || !filter.user().isEmpty()
            || !filter.text().isEmpty();
    return new Selection(joins ? "attempts AS t JOIN jobs USING (number)" : "attempts AS t")
        .andJobs(filter, "jobs")
        .andEquals("t.label", filter.task())
        .andEquals("t.host", filter.host())
        .andStates(filter.states())
        .andSpan(search, "t.started_ms")
        .andText(
            filter.text(),
            "jobs.id || '_' || t.label",
            "iif(jobs.target = '', jobs.name, jobs.target)",
            "jobs.user",
            "t.host",
            "t.reason");
  }

  private Findings.Page attemptsPage(Search search, Search.Filter filter) throws SQLException {
    long total = count(attempts(search, filter, false), Findings.Page.MAX_COUNT);
    return new Findings.Page(total, total == 0 ? List.of() : attemptRows(search, filter));
  }

  private List<Row> attemptRows(Search search, Search.Filter filter) throws SQLException {
    return rows(
        search,
        attempts(search, filter, true),
        ATTEMPT_COLUMNS,
        search.order() == Search.Order.LATEST ? "t.ended_ms" : "t.ended_ms - t.started_ms",
        ", t.ordinal DESC, t.attempt DESC, t.host DESC",
        Searches::attemptRow);
  }

  private static Row attemptRow(ResultSet row) throws SQLException {
    JobId id = RowCodec.jobId(row);
    return new Row.Attempt(
        id,
        row.getString("title"),
        row.getString("user"),
        row.getString("type"),
        RowCodec.buildNumber(row).stream()
            .mapToObj(build -> new JobId(build, id.host()))
            .findFirst(),
        RowCodec.attempt(row));
  }

  private Findings.Page page(
      Search search,
      Selection selection,
      String columns,
      String key,
      String ties,
      Sql.RowMapper<Row> mapper)
      throws SQLException {
    long total = count(selection, Findings.Page.MAX_COUNT);
    return new Findings.Page(
        total, total == 0 ? List.of() : rows(search, selection, columns, key, ties, mapper));
  }

  private long count(Selection selection, int most) throws SQLException {
    return sql.listOnce(
            "SELECT count(*) FROM (SELECT 1" + selection.text + " LIMIT " + most + ")",
            row -> row.getLong(1),
            selection.values.toArray())
        .get(0);
  }

  private List<Row> rows(
      Search search,
      Selection selection,
      String columns,
      String key,
      String ties,
      Sql.RowMapper<Row> mapper)
      throws SQLException {
    long ahead = search.clockAheadMillis();
    selection.and(
        key + " <= ?", search.maxKey() + (search.order() == Search.Order.LATEST ? ahead : 0));
    return sql.listOnce(
        "SELECT "
            + columns
            + selection.text
            + " ORDER BY "
            + key
            + " DESC, t.number DESC"
            + ties
            + " LIMIT "
            + search.limit(),
        row -> mapper.read(row).shifted(-ahead),
        selection.values.toArray());
  }

  private Findings timeline(Search search) throws SQLException {
    Search.Filter filter = search.filter();
    Selection all = attempts(search, filter, false);
    if (count(all, search.limit() + 1) <= search.limit()) {
      return new Findings.Timeline(bars(search, filter), Map.of());
    }
    BusyTime busy =
        new BusyTime(
            filter.fromMillis() + search.clockAheadMillis(),
            filter.toMillis() + search.clockAheadMillis());
    sql.forEach(
        "SELECT t.host, t.started_ms, t.ended_ms" + all.text,
        row -> busy.add(row.getString(1), row.getLong(2), row.getLong(3)),
        all.values.toArray());
    return new Findings.Timeline(
        bars(search, filter.withStates(Set.of(JobStatus.State.FAILED))), busy.byHost());
  }

  private List<Row.Attempt> bars(Search search, Search.Filter filter) throws SQLException {
    return attemptRows(search, filter).stream().map(Row.Attempt.class::cast).toList();
  }

  /**
   * Returns the newest build that is busy, or else the last stretch of attempts with no long pause.
   */
  private Findings work(long nowMillis, long aheadMillis) throws SQLException {
    long build =
        number(
            """
            SELECT max(started_ms) FROM builds AS b WHERE position >= ?1 AND (started_ms >= ?2
              OR EXISTS (SELECT 1 FROM jobs WHERE build = b.number AND ended_ms >= ?2))""",
            Search.Filter.END_OF_TIME,
            nowMillis - Findings.Work.PAUSE_MILLIS);
    if (build > 0) {
      return new Findings.Work(
          Findings.Work.Kind.BUILD,
          Math.max(build, nowMillis - MAX_WORK_MILLIS) - aheadMillis,
          nowMillis - aheadMillis);
    }
    long last = number("SELECT max(ended_ms) FROM attempts WHERE ended_ms <= ?", nowMillis);
    if (last == 0) {
      return Findings.Work.NONE;
    }
    long first = last;
    for (long searched = last + 1; first > last - MAX_WORK_MILLIS; ) {
      long from = first - Findings.Work.PAUSE_MILLIS;
      long start =
          number(
              "SELECT min(started_ms) FROM attempts WHERE ended_ms >= ? AND ended_ms < ?",
              from,
              searched);
      if (start == 0 || start >= first) {
        break;
      }
      first = start;
      searched = from;
    }
    return new Findings.Work(
        Findings.Work.Kind.ENDED,
        Math.max(first, last - MAX_WORK_MILLIS) - aheadMillis,
        last - aheadMillis);
  }

  /** Returns 0 for NULL. */
  private long number(String query, Object... values) throws SQLException {
    return sql.list(query, row -> row.getLong(1), values).get(0);
  }
}
