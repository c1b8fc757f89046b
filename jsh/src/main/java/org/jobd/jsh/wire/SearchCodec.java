package org.jobd.jsh.wire;

import java.util.Set;
import org.jobd.jsh.query.BusyTime;
import org.jobd.jsh.query.Findings;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Row;
import org.jobd.jsh.query.Search;
import org.jobd.jsh.status.AttemptStatus;
import org.jobd.jsh.status.BuildStatus;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.HostNames;

/** Encodes and decodes searches and their findings, which pass between daemons. */
public final class SearchCodec {
  private static final int MAX_TROUBLES = 100;

  private SearchCodec() {}

  static void write(Encoder out, Search search) {
    Search.Filter filter = search.filter();
    out.choice(search.subject())
        .text(filter.text())
        .text(filter.user())
        .text(filter.host())
        .list(filter.states(), Encoder::choice)
        .optional(filter.build(), SearchCodec::write)
        .optional(filter.job(), SearchCodec::write)
        .u64(filter.fromMillis())
        .u64(filter.toMillis())
        .choice(search.order())
        .u64(search.maxKey())
        .u32(search.limit())
        .u64(search.clockAheadMillis());
  }

  static Search search(Decoder in) {
    JobStatus.State[] states = JobStatus.State.values();
    return new Search(
        in.choice(Search.Subject.values()),
        new Search.Filter(
            in.text(),
            in.text(),
            in.text(),
            Set.copyOf(in.list(states.length, from -> from.choice(states))),
            in.optional(SearchCodec::id),
            in.optional(SearchCodec::id),
            in.u64(),
            in.u64()),
        in.choice(Search.Order.values()),
        in.u64(),
        Math.min(in.u32(), Query.MAX_ITEMS),
        in.i64());
  }

  static void write(Encoder out, Findings findings) {
    if (findings instanceof Findings.Page page) {
      out.u8(0).u64(page.total()).list(page.rows(), SearchCodec::write);
    } else if (findings instanceof Findings.Timeline timeline) {
      out.u8(1)
          .list(timeline.bars(), SearchCodec::writeAttempt)
          .list(
              timeline.busy().entrySet(),
              (to, host) -> to.text(host.getKey()).list(host.getValue(), Encoder::u64));
    } else if (findings instanceof Findings.Work work) {
      out.u8(2).choice(work.kind()).u64(work.fromMillis()).u64(work.toMillis());
    } else {
      out.u8(3).list(((Findings.Troubles) findings).sentences(), Encoder::text);
    }
  }

  static Findings findings(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 0 -> new Findings.Page(in.u64(), in.list(Query.MAX_ITEMS, SearchCodec::row));
      case 1 ->
          new Findings.Timeline(
              in.list(Query.MAX_ITEMS, SearchCodec::attemptRow),
              in.map(HostNames.MAX_HOSTS, from -> from.list(BusyTime.BUCKETS, Decoder::i64)));
      case 2 -> new Findings.Work(in.choice(Findings.Work.Kind.values()), in.i64(), in.i64());
      case 3 -> new Findings.Troubles(in.list(MAX_TROUBLES, Decoder::text));
      default -> throw Decoder.unknownType(type);
    };
  }

  private static void write(Encoder out, Row row) {
    if (row instanceof Row.Job job) {
      QueryCodec.write(out.u8(0), job.status());
    } else if (row instanceof Row.Attempt attempt) {
      writeAttempt(out.u8(1), attempt);
    } else {
      write(out.u8(2), ((Row.Build) row).status());
    }
  }

  private static Row row(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 0 -> new Row.Job(QueryCodec.job(in));
      case 1 -> attemptRow(in);
      case 2 -> new Row.Build(build(in));
      default -> throw Decoder.unknownType(type);
    };
  }

  private static void writeAttempt(Encoder out, Row.Attempt row) {
    write(out, row.id());
    write(
        out.text(row.title())
            .text(row.user())
            .text(row.type())
            .optional(row.build(), SearchCodec::write),
        row.status());
  }

  private static Row.Attempt attemptRow(Decoder in) {
    return new Row.Attempt(
        id(in), in.text(), in.text(), in.text(), in.optional(SearchCodec::id), attempt(in));
  }

  public static void write(Encoder out, AttemptStatus attempt) {
    out.u32(attempt.ordinal())
        .text(attempt.label())
        .u32(attempt.number())
        .text(attempt.host())
        .choice(attempt.state())
        .u32(attempt.status())
        .text(attempt.reason())
        .u64(attempt.startMillis())
        .u64(attempt.endMillis());
  }

  public static AttemptStatus attempt(Decoder in) {
    return new AttemptStatus(
        in.u32(),
        in.text(),
        in.u32(),
        in.text(),
        in.choice(JobStatus.State.values()),
        in.i32(),
        in.text(),
        in.u64(),
        in.u64());
  }

  private static void write(Encoder out, BuildStatus build) {
    BuildStatus.JobCounts jobs = build.jobs();
    write(out, build.id());
    out.text(build.command())
        .text(build.user())
        .text(build.directory())
        .choice(build.state())
        .u32(build.status())
        .text(build.reason())
        .u64(build.startMillis())
        .u64(build.endMillis());
    out.u32(jobs.total())
        .u32(jobs.finished())
        .u32(jobs.failed())
        .u32(jobs.cancelled())
        .u32(jobs.lastTime());
    out.list(
            build.keptHome().entrySet(),
            (to, reason) -> to.text(reason.getKey()).u64(reason.getValue()))
        .list(build.criticalPath(), Encoder::u64);
  }

  private static BuildStatus build(Decoder in) {
    return new BuildStatus(
        id(in),
        in.text(),
        in.text(),
        in.text(),
        in.choice(JobStatus.State.values()),
        in.i32(),
        in.text(),
        in.u64(),
        in.u64(),
        new BuildStatus.JobCounts(in.u32(), in.u32(), in.u32(), in.u32(), in.u32()),
        in.map(BuildStatus.MAX_REASONS, Decoder::u64),
        in.list(BuildStatus.MAX_PATH_JOBS, Decoder::u64));
  }

  private static void write(Encoder out, JobId id) {
    out.u64(id.number()).text(id.host()).text(id.task());
  }

  private static JobId id(Decoder in) {
    return new JobId(in.u64(), in.text(), in.text());
  }
}
