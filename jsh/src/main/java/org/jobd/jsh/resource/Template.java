package org.jobd.jsh.resource;

import java.util.Map;
import org.jobd.jsh.text.Durations;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;

/**
 * A job type's defaults and ceilings for detached jobs.
 *
 * @param defaults values of options, by their names without dashes
 */
public record Template(Map<String, String> defaults, Ceilings ceilings) {
  public static final Template NONE = new Template(Map.of(), Ceilings.NONE);

  /** The most that a job may ask. */
  public record Ceilings(int cpus, long memoryBytes, long limitMillis, int ranks, int priority) {
    public static final Ceilings NONE =
        new Ceilings(
            Terms.MAX_CPUS, Long.MAX_VALUE, Long.MAX_VALUE, Terms.MAX_RANKS, Terms.MAX_PRIORITY);

    public boolean limitTime() {
      return limitMillis != Long.MAX_VALUE;
    }

    /** Returns the ceiling that the terms are over, as an option, on a host of so many slots. */
    public @Nullable String exceededBy(Terms terms, int hostSlots) {
      if ((terms.exclusive() ? hostSlots : terms.cpus()) > cpus) {
        return "--cpus " + cpus;
      }
      if (terms.memoryBytes() > memoryBytes) {
        return "--mem " + Text.size(memoryBytes);
      }
      if (limitTime() && (terms.limitMillis() == 0 || terms.limitMillis() > limitMillis)) {
        return "--time " + Durations.spell(limitMillis);
      }
      return terms.ranks() > ranks
          ? "-n " + ranks
          : terms.priority() > priority ? "--priority " + priority : null;
    }
  }
}
