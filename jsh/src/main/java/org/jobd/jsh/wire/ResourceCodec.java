package org.jobd.jsh.wire;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jobd.jsh.host.HostAttributes;
import org.jobd.jsh.resource.Checkpoint;
import org.jobd.jsh.resource.JobTemplate;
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
    }
  }

  public static ResourceRequest resources(Decoder in) {
    return in.flag()
        ? new ResourceRequest(
            in.u32(),
            in.u64(),
            in.flag(),
            in.u64(),
            in.u32(),
            in.i32(),
            in.flag(),
            requirements(in.text()),
            new Checkpoint(in.text(), in.u64()))
        : ResourceRequest.DEFAULT;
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
    Map<String, String> texts = new TreeMap<>();
    in.list(HostAttributes.MAX_ENTRIES, from -> Map.entry(from.text(), from.text()))
        .forEach(entry -> texts.put(entry.getKey(), entry.getValue()));
    return texts;
  }
}
