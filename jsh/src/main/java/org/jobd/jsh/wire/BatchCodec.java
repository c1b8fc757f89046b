package org.jobd.jsh.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalLong;
import org.jobd.jsh.job.ArraySpec;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.HostNames;

/** Encodes and decodes what a listing needs of a detached job's spec and controls. */
public final class BatchCodec {
  private BatchCodec() {}

  static void write(Encoder out, BatchSpec spec) {
    write(out.text(spec.name()), spec.asPart());
    out.flag(spec.everyHost()).flag(spec.hasEpilog()).list(spec.parts(), BatchCodec::write);
    write(out, spec.skipped());
    out.optional(spec.slurm(), BatchCodec::write);
  }

  static BatchSpec spec(Decoder in) {
    String name = in.text();
    BatchSpec.Part whole = part(in);
    return new BatchSpec(
        name,
        whole.constraints(),
        whole.array(),
        in.flag(),
        whole.retries(),
        in.flag(),
        0,
        in.list(BatchSpec.MAX_PARTS, BatchCodec::part),
        ordinals(in),
        in.optional(BatchCodec::slurmJob));
  }

  private static void write(Encoder out, BatchSpec.Part part) {
    Constraints constraints = part.constraints();
    out.text(part.name())
        .text(constraints.user())
        .text(constraints.type())
        .list(constraints.hosts(), Encoder::text);
    ResourceCodec.write(
        out.u32(constraints.slots()).text(constraints.queue()), constraints.resources());
    out.bytes(new Bytes(part.array().toString()))
        .u32(part.retries())
        .list(part.after(), Encoder::u32);
  }

  private static BatchSpec.Part part(Decoder in) {
    String name = in.text();
    Constraints constraints =
        new Constraints(
            in.text(),
            in.text(),
            new LinkedHashSet<>(in.list(HostNames.MAX_HOSTS, Decoder::text)),
            in.u32(),
            List.of(),
            in.text(),
            true,
            ResourceCodec.resources(in));
    String array = in.bytes().latin1();
    return new BatchSpec.Part(
        name,
        constraints,
        array.isEmpty() ? ArraySpec.NONE : ArraySpec.parse(array),
        in.u32(),
        in.list(BatchSpec.MAX_PARTS, Decoder::u32));
  }

  private static void write(Encoder out, SlurmJob job) {
    out.optional(job.id().stream().boxed().findFirst(), Encoder::u64);
    out.bytes(job.name()).u64(job.uid()).bytes(job.command()).bytes(job.directory());
    out.u32(job.tasks())
        .u32(job.cpusPerTask())
        .u32(job.tasksPerNode())
        .u32(job.gpusPerTask())
        .u64(job.memoryPerCpuBytes());
    out.list(
        job.labels().entrySet(), (to, label) -> to.text(label.getKey()).text(label.getValue()));
  }

  private static SlurmJob slurmJob(Decoder in) {
    return new SlurmJob(
        in.optional(Decoder::u64).map(OptionalLong::of).orElse(OptionalLong.empty()),
        in.path(),
        in.u64(),
        in.path(),
        in.path(),
        in.u32(),
        in.u32(),
        in.u32(),
        in.u32(),
        in.u64(),
        in.map(SlurmJob.LABELS.size(), Decoder::text));
  }

  public static void write(Encoder out, JobControls controls) {
    out.flag(controls.held())
        .flag(controls.cancelled())
        .list(controls.dependencies(), BatchCodec::write);
    write(
        out.choice(controls.needs()).choice(controls.ifUnmet()).u64(controls.beginMillis()),
        controls.cancelledTasks());
  }

  public static JobControls controls(Decoder in) {
    return new JobControls(
        in.flag(),
        in.flag(),
        in.list(2 * JobControls.MAX_DEPENDENCIES, BatchCodec::dependency),
        in.choice(JobControls.Needs.values()),
        in.choice(JobControls.IfUnmet.values()),
        in.u64(),
        ordinals(in));
  }

  private static void write(Encoder out, Dependency dependency) {
    JobId job = dependency.job();
    out.choice(dependency.kind()).u64(job.number()).text(job.host()).text(job.task());
    out.u32(dependency.delayMinutes()).text(dependency.shownAs());
  }

  private static Dependency dependency(Decoder in) {
    return new Dependency(
        in.choice(Dependency.Kind.values()),
        new JobId(in.u64(), in.text(), in.text()),
        in.u32(),
        in.text());
  }

  static void write(Encoder out, BitSet ordinals) {
    out.bytes(new Bytes(new String(ordinals.toByteArray(), ISO_8859_1)));
  }

  static BitSet ordinals(Decoder in) {
    return BitSet.valueOf(in.bytes().toArray());
  }
}
