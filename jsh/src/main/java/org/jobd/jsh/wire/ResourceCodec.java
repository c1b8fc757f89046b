package org.jobd.jsh.wire;

import java.util.List;
import java.util.Map;
import org.jobd.jsh.host.HostAttributes;
import org.jobd.jsh.resource.Checkpoint;
import org.jobd.jsh.resource.Items;
import org.jobd.jsh.resource.JobSignal;
import org.jobd.jsh.resource.JobTemplate;
import org.jobd.jsh.resource.RankRules;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.resource.ResourceRequest;

/** Encodes and decodes resource requests, host attributes and job templates. */
public final class ResourceCodec {
  private ResourceCodec() {}

  /** Writes whether the value differs from its default, so that a default takes only one byte. */
  private static boolean writePresence(Encoder out, Object value, Object defaultValue) {
    boolean present = !value.equals(defaultValue);
    out.flag(present);
    return present;
  }

  public static void write(Encoder out, ResourceRequest resources) {
    if (writePresence(out, resources, ResourceRequest.DEFAULT)) {
      out.u32(resources.cpus())
          .u64(resources.memoryBytes())
          .flag(resources.exclusive())
          .u64(resources.timeLimitMillis())
          .u32(resources.ranks())
          .u32(resources.priority())
          .flag(resources.preemptible());
      out.text(Requirement.join(resources.requirements()))
          .text(resources.checkpoint().signal())
          .u64(resources.checkpoint().periodMillis());
      RankRules rules = resources.rankRules();
      out.text(Items.join(resources.items()));
      out.u32(rules.minHosts())
          .u32(rules.maxHosts())
          .u32(rules.perHost())
          .u64(rules.memoryPerRankBytes());
      out.optional(resources.warning(), ResourceCodec::write);
    }
  }

  public static ResourceRequest resources(Decoder in) {
    if (!in.flag()) {
      return ResourceRequest.DEFAULT;
    }
    return firstFields(in)
        .with(
            Items.parse(in.text()),
            new RankRules(in.u32(), in.u32(), in.u32(), in.u64()),
            in.optional(ResourceCodec::signal));
  }

  /** Reads a request as version 2 of the run records has it. */
  public static ResourceRequest resourcesWithoutItems(Decoder in) {
    return in.flag() ? firstFields(in) : ResourceRequest.DEFAULT;
  }

  public static void write(Encoder out, JobSignal signal) {
    out.u8(signal.number()).choice(signal.target()).u64(signal.beforeLimitMillis());
  }

  public static JobSignal signal(Decoder in) {
    return new JobSignal(FieldCodec.signal(in), in.choice(JobSignal.Target.values()), in.u64());
  }

  private static ResourceRequest firstFields(Decoder in) {
    return new ResourceRequest(
        in.u32(),
        in.u64(),
        in.flag(),
        in.u64(),
        in.u32(),
        in.i32(),
        in.flag(),
        requirements(in.text()),
        new Checkpoint(in.text(), in.u64()));
  }

  private static List<Requirement> requirements(String text) {
    return text.isEmpty() ? List.of() : Requirement.parse(text);
  }

  public static void write(Encoder out, HostAttributes attributes) {
    if (writePresence(out, attributes, HostAttributes.NONE)) {
      write(out, attributes.labels());
      write(out, attributes.metrics());
      out.error(attributes.scriptError());
    }
  }

  public static HostAttributes attributes(Decoder in) {
    return in.flag() ? new HostAttributes(texts(in), texts(in), in.error()) : HostAttributes.NONE;
  }

  public static void write(Encoder out, JobTemplate template) {
    if (writePresence(out, template, JobTemplate.NONE)) {
      JobTemplate.Ceilings ceilings = template.ceilings();
      write(out, template.defaults());
      out.u32(ceilings.cpus())
          .u64(ceilings.memoryBytes())
          .u64(ceilings.timeLimitMillis())
          .u32(ceilings.ranks())
          .u32(ceilings.priority());
    }
  }

  public static JobTemplate template(Decoder in) {
    return in.flag()
        ? new JobTemplate(
            texts(in), new JobTemplate.Ceilings(in.u32(), in.u64(), in.u64(), in.u32(), in.i32()))
        : JobTemplate.NONE;
  }

  private static void write(Encoder out, Map<String, String> texts) {
    out.list(texts.entrySet(), (to, entry) -> to.text(entry.getKey()).text(entry.getValue()));
  }

  private static Map<String, String> texts(Decoder in) {
    return in.map(HostAttributes.MAX_ENTRIES, Decoder::text);
  }
}
