package org.jobd.jsh.wire;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jobd.jsh.host.Traits;
import org.jobd.jsh.resource.Checkpoint;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.resource.Template;
import org.jobd.jsh.resource.Terms;

/** The layout of what jobs ask of hosts, and of what hosts hold against that. */
public final class Policies {
  private Policies() {}

  /** Most jobs and hosts have none of these, and say so in one byte. */
  private static boolean present(Encoder out, Object value, Object none) {
    boolean present = !value.equals(none);
    out.flag(present);
    return present;
  }

  public static void write(Encoder out, Terms terms) {
    if (present(out, terms, Terms.PLAIN)) {
      out.u32(terms.cpus())
          .u64(terms.memoryBytes())
          .flag(terms.exclusive())
          .u64(terms.limitMillis())
          .u32(terms.ranks())
          .u32(terms.priority())
          .flag(terms.preemptible());
      out.text(Requirement.join(terms.requirements()))
          .text(terms.checkpoint().signal())
          .u64(terms.checkpoint().periodMillis());
    }
  }

  public static Terms terms(Decoder in) {
    return in.flag()
        ? new Terms(
            in.u32(),
            in.u64(),
            in.flag(),
            in.u64(),
            in.u32(),
            in.bits(),
            in.flag(),
            requirements(in.text()),
            new Checkpoint(in.text(), in.u64()))
        : Terms.PLAIN;
  }

  private static List<Requirement> requirements(String text) {
    return text.isEmpty() ? List.of() : Requirement.parse(text);
  }

  public static void write(Encoder out, Traits traits) {
    if (present(out, traits, Traits.NONE)) {
      write(out, traits.labels());
      write(out, traits.metrics());
      out.text(traits.trouble());
    }
  }

  public static Traits traits(Decoder in) {
    return in.flag() ? new Traits(texts(in), texts(in), in.text()) : Traits.NONE;
  }

  public static void write(Encoder out, Template template) {
    if (present(out, template, Template.NONE)) {
      Template.Ceilings most = template.ceilings();
      write(out, template.defaults());
      out.u32(most.cpus())
          .u64(most.memoryBytes())
          .u64(most.limitMillis())
          .u32(most.ranks())
          .u32(most.priority());
    }
  }

  public static Template template(Decoder in) {
    return in.flag()
        ? new Template(
            texts(in), new Template.Ceilings(in.u32(), in.u64(), in.u64(), in.u32(), in.bits()))
        : Template.NONE;
  }

  private static void write(Encoder out, Map<String, String> texts) {
    out.list(texts.entrySet(), (to, entry) -> to.text(entry.getKey()).text(entry.getValue()));
  }

  private static Map<String, String> texts(Decoder in) {
    Map<String, String> texts = new TreeMap<>();
    in.list(Traits.MOST, from -> Map.entry(from.text(), from.text()))
        .forEach(entry -> texts.put(entry.getKey(), entry.getValue()));
    return texts;
  }
}
