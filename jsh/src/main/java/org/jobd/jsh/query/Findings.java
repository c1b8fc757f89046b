package org.jobd.jsh.query;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jobd.jsh.status.JobStatus;

/** The answer to a {@link Search}. Its kind follows from the search's subject. */
public sealed interface Findings {
  /** Returns what a keeper with nothing to say would answer. */
  static Findings none(Search search) {
    return switch (search.subject()) {
      case JOBS, ATTEMPTS, SILENT_ATTEMPTS, BUILDS, CRITICAL_PATH -> new Page(0, List.of());
      case TIMELINE -> new Timeline(List.of(), Map.of());
      case WORK -> Work.NONE;
      case TROUBLE -> new Troubles(List.of());
    };
  }

  /** Returns a generous guess at the size on the wire. */
  default long sizeBytes() {
    int rowBytes = 500;
    if (this instanceof Timeline timeline) {
      return (long) rowBytes * timeline.bars.size()
          + (long) Long.BYTES * BusyTime.BUCKETS * timeline.busy.size();
    }
    return this instanceof Page page ? (long) rowBytes * page.rows.size() : 0;
  }

  /** Joins two answers to one search. Where both have a row, the other's is the newer. */
  Findings plus(Findings other, Search search);

  /**
   * The first rows of a list.
   *
   * @param total how many rows the filter selects on all pages, counted up to {@link #MAX_COUNT}
   */
  record Page(long total, List<Row> rows) implements Findings {
    public static final int MAX_COUNT = 10_000;

    @Override
    public Findings plus(Findings other, Search search) {
      if (!(other instanceof Page page)) {
        return this;
      }
      List<Row> all = union(rows, page.rows);
      long duplicates = (long) rows.size() + page.rows.size() - all.size();
      return new Page(
          Math.min(MAX_COUNT, total + page.total - duplicates),
          all.stream().sorted(Row.listedBy(search.order())).limit(search.limit()).toList());
    }
  }

  private static <T extends Row> List<T> union(List<T> older, List<T> newer) {
    Map<Object, T> byIdentity = new LinkedHashMap<>();
    Stream.concat(older.stream(), newer.stream())
        .forEach(row -> byIdentity.put(row.identity(), row));
    return List.copyOf(byIdentity.values());
  }

  /**
   * The attempts in a span of time. If they are too many to be drawn one by one, they are all
   * summed up in {@code busy}, and only the latest failures are bars too.
   *
   * @param busy for each host, the run time in each of {@link BusyTime#BUCKETS} parts of the span
   */
  record Timeline(List<Row.Attempt> bars, Map<String, List<Long>> busy) implements Findings {
    @Override
    public Findings plus(Findings other, Search search) {
      if (!(other instanceof Timeline timeline)) {
        return this;
      }
      List<Row.Attempt> all = union(bars, timeline.bars);
      if (busy.isEmpty() && timeline.busy.isEmpty() && all.size() <= search.limit()) {
        return new Timeline(all, Map.of());
      }
      BusyTime sum = new BusyTime(search.filter().fromMillis(), search.filter().toMillis());
      addTo(sum);
      timeline.addTo(sum);
      return new Timeline(
          all.stream()
              .filter(bar -> bar.status().state() == JobStatus.State.FAILED)
              .sorted(Row.listedBy(Search.Order.LATEST))
              .limit(search.limit())
              .toList(),
          sum.byHost());
    }

    private void addTo(BusyTime sum) {
      busy.forEach(sum::add);
      if (busy.isEmpty()) {
        bars.forEach(
            bar ->
                sum.add(bar.status().host(), bar.status().startMillis(), bar.status().endMillis()));
      }
    }
  }

  /** The span of time that the latest work takes up. */
  record Work(Kind kind, long fromMillis, long toMillis) implements Findings {
    public static final Work NONE = new Work(Kind.NONE, 0, 0);

    /** A pause this long ends a stretch of work. */
    public static final long PAUSE_MILLIS = 30_000;

    /** A later kind is of more interest. The order is part of the protocol. */
    public enum Kind {
      NONE,
      ENDED,
      /** Tasks run, but none has ended lately. */
      LONG_TASKS,
      RUNNING,
      BUILD
    }

    public boolean isOver() {
      return kind == Kind.ENDED;
    }

    @Override
    public Findings plus(Findings other, Search search) {
      if (!(other instanceof Work work)) {
        return this;
      }
      Work latest = work.toMillis > toMillis ? work : this;
      Work earlier = work.toMillis > toMillis ? this : work;
      if (earlier.toMillis < latest.toMillis - PAUSE_MILLIS) {
        return latest;
      }
      Work first = work.kind.compareTo(kind) > 0 ? work : this;
      Work second = work.kind.compareTo(kind) > 0 ? this : work;
      if (first.kind == Kind.LONG_TASKS && second.isOver()) {
        return new Work(Kind.RUNNING, second.fromMillis, latest.toMillis);
      }
      boolean joins = first.kind == second.kind || (first.kind == Kind.RUNNING && second.isOver());
      return new Work(
          first.kind,
          joins ? Math.min(fromMillis, work.fromMillis) : first.fromMillis,
          latest.toMillis);
    }
  }

  /** Each is a sentence that names its host. */
  record Troubles(List<String> sentences) implements Findings {
    @Override
    public Findings plus(Findings other, Search search) {
      return other instanceof Troubles troubles
          ? new Troubles(
              Stream.concat(sentences.stream(), troubles.sentences.stream())
                  .sorted()
                  .limit(search.limit())
                  .toList())
          : this;
    }
  }
}
