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
  private static boolean present(Encoder out, Object value, Object none) {
    boolean present = !value.equals(none);
    out.flag(present);
    return present;
  }

  public static void write(Encoder out, ResourceRequest resources) {
    if (present(out, resources, ResourceRequest.PLAIN)) {
      out.u32(resources.cpus())
          .u64(resources.memoryBytes())
          .flag(resources.exclusive())
          .u64(resources.limitMillis())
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
            in.bits(),
            in.flag(),
            requirements(in.text()),
            new Checkpoint(in.text(), in.u64()))
        : ResourceRequest.PLAIN;
  }

  private static List<Requirement> requirements(String text) {
    return text.isEmpty() ? List.of() : Requirement.parse(text);
  }

  public static void write(Encoder out, HostAttributes attributes) {
    if (present(out, attributes, HostAttributes.NONE)) {
      write(out, attributes.labels());
      write(out, attributes.metrics());
      out.error(attributes.scriptError());
    }
  }

  public static HostAttributes attributes(Decoder in) {
    return in.flag() ? new HostAttributes(texts(in), texts(in), in.error()) : HostAttributes.NONE;
  }

  public static void write(Encoder out, JobTemplate template) {
    if (present(out, template, JobTemplate.NONE)) {
      JobTemplate.Ceilings most = template.ceilings();
      write(out, template.defaults());
      out.u32(most.cpus())
          .u64(most.memoryBytes())
          .u64(most.limitMillis())
          .u32(most.ranks())
          .u32(most.priority());
    }
  }

  public static JobTemplate template(Decoder in) {
    return in.flag()
        ? new JobTemplate(
            texts(in), new JobTemplate.Ceilings(in.u32(), in.u64(), in.u64(), in.u32(), in.bits()))
        : JobTemplate.NONE;
  }

  private static void write(Encoder out, Map<String, String> texts) {
    out.list(texts.entrySet(), (to, entry) -> to.text(entry.getKey()).text(entry.getValue()));
  }

  private static Map<String, String> texts(Decoder in) {
    Map<String, String> texts = new TreeMap<>();
    in.list(HostAttributes.MOST, from -> Map.entry(from.text(), from.text()))
        .forEach(entry -> texts.put(entry.getKey(), entry.getValue()));
    return texts;
  }
}
