package org.jobd.jsh.wire;

import java.util.OptionalLong;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.resource.HostShare;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.status.TaskStatus;

/** Encodes and decodes queries and their replies, which pass between daemons. */
public final class QueryCodec {
  private QueryCodec() {}

  public static void write(Encoder out, Query query) {
    out.choice(query.verb())
        .text(query.requester().user())
        .flag(query.requester().administrator())
        .u64(query.jobNumber())
        .text(query.jobHost())
        .text(query.task())
        .text(query.owner())
        .u32(query.count())
        .u64(query.sinceMillis())
        .optional(query.signal(), ResourceCodec::write)
        .bytes(query.environment().block())
        .optional(query.search(), SearchCodec::write);
  }

  public static Query query(Decoder in) {
    return new Query(
        in.choice(Query.Verb.values()),
        new Query.Requester(in.text(), in.flag()),
        in.u64(),
        in.text(),
        in.text(),
        in.text(),
        in.u32(),
        in.u64(),
        in.optional(ResourceCodec::signal),
        new Environment(in.bytes()),
        in.optional(SearchCodec::search));
  }

  public static void write(Encoder out, Reply reply) {
    out.error(reply.error())
        .choice(reply.errorKind())
        .list(reply.jobs(), QueryCodec::write)
        .list(reply.details(), QueryCodec::write)
        .list(
            reply.usage(),
            (to, used) ->
                to.text(used.user()).u64(used.jobs()).u64(used.slotMillis()).u64(used.cpuMicros()))
        .optional(reply.findings(), SearchCodec::write);
  }

  public static Reply reply(Decoder in) {
    return new Reply(
        in.error(),
        in.choice(Reply.ErrorKind.values()),
        in.list(Query.MAX_ITEMS, QueryCodec::job),
        in.list(Query.MAX_ITEMS, QueryCodec::detail),
        in.list(
            Query.MAX_ITEMS,
            from -> new Reply.UserUsage(from.text(), from.u64(), from.u64(), from.u64())),
        in.optional(SearchCodec::findings));
  }

  private static void write(Encoder out, JobDetail detail) {
    write(out, detail.job());
    BatchCodec.write(out, detail.spec());
    BatchCodec.write(out, detail.controls());
    BatchCodec.write(out, detail.ended());
    BatchCodec.write(out, detail.succeeded());
    OutputFiles outputs = detail.outputs();
    out.bytes(outputs.directory()).bytes(outputs.stdout()).bytes(outputs.stderr());
    out.list(detail.tasks(), QueryCodec::write).text(detail.task());
  }

  private static JobDetail detail(Decoder in) {
    return new JobDetail(
        job(in),
        BatchCodec.spec(in),
        BatchCodec.controls(in),
        BatchCodec.ordinals(in),
        BatchCodec.ordinals(in),
        new OutputFiles(in.path(), in.path(), in.path()),
        in.list(Query.MAX_ITEMS, QueryCodec::task),
        in.text());
  }

  public static void write(Encoder out, JobStatus job) {
    out.text(job.id()).text(job.name()).text(job.user()).text(job.type()).choice(job.state());
    out.text(job.reason()).text(job.host()).u32(job.status()).u32(job.attempts());
    JobStatus.TaskCounts taskCounts = job.taskCounts();
    out.u32(taskCounts.tasks())
        .u32(taskCounts.running())
        .u32(taskCounts.finished())
        .u32(taskCounts.failed());
    JobStatus.Usage usage = job.usage();
    out.u64(usage.submittedMillis())
        .u64(usage.waitMillis())
        .u64(usage.runMillis())
        .u64(usage.cpuMicros())
        .u64(usage.peakMemoryBytes())
        .u64(usage.slotMillis())
        .choice(job.files())
        .text(job.target())
        .optional(job.build().stream().boxed().findFirst(), Encoder::u64);
  }

  public static JobStatus job(Decoder in) {
    return new JobStatus(
        in.text(),
        in.text(),
        in.text(),
        in.text(),
        in.choice(JobStatus.State.values()),
        in.text(),
        in.text(),
        in.i32(),
        in.u32(),
        new JobStatus.TaskCounts(in.u32(), in.u32(), in.u32(), in.u32()),
        new JobStatus.Usage(in.u64(), in.u64(), in.u64(), in.u64(), in.u64(), in.u64()),
        in.choice(JobStatus.FileSource.values()),
        in.text(),
        in.optional(Decoder::u64).map(OptionalLong::of).orElse(OptionalLong.empty()));
  }

  public static void write(Encoder out, TaskStatus task) {
    out.u32(task.ordinal())
        .text(task.label())
        .choice(task.state())
        .text(task.reason())
        .text(task.host())
        .u64(task.epoch());
    out.u32(task.status())
        .u32(task.attempts())
        .u64(task.runMillis())
        .u64(task.cpuMicros())
        .u64(task.peakMemoryBytes())
        .u32(task.uncountedAttempts())
        .list(task.shares(), (to, share) -> to.text(share.host()).u32(share.ranks()))
        .u64(task.startedMillis())
        .optional(task.ending(), Encoder::choice);
  }

  public static TaskStatus task(Decoder in) {
    return new TaskStatus(
        in.u32(),
        in.text(),
        in.choice(JobStatus.State.values()),
        in.text(),
        in.text(),
        in.i64(),
        in.i32(),
        in.u32(),
        in.u64(),
        in.u64(),
        in.u64(),
        in.u32(),
        in.list(ResourceRequest.MAX_RANKS, from -> new HostShare(from.text(), from.u32())),
        in.u64(),
        in.optional(from -> from.choice(Result.Ending.values())));
  }
}
