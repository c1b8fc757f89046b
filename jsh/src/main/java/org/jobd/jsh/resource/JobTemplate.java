package org.jobd.jsh.resource;

import java.util.Map;
import org.jobd.jsh.text.Durations;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;

/**
 * A job type's defaults and ceilings for detached jobs.
 *
 * @param defaults default values of submit options, by option name without the dashes
 */
public record JobTemplate(Map<String, String> defaults, Ceilings ceilings) {
  public static final JobTemplate NONE = new JobTemplate(Map.of(), Ceilings.NONE);

  /** The upper limits on what a job may request. */
  public record Ceilings(
      int cpus, long memoryBytes, long timeLimitMillis, int ranks, int priority) {
    public static final Ceilings NONE =
        new Ceilings(
            ResourceRequest.MAX_CPUS,
            Long.MAX_VALUE,
            Long.MAX_VALUE,
            ResourceRequest.MAX_RANKS,
            ResourceRequest.MAX_PRIORITY);

    public boolean hasTimeLimit() {
      return timeLimitMillis != Long.MAX_VALUE;
    }

    /**
     * Returns a ceiling that the request exceeds, written as an option; or null. An exclusive job
     * counts as requesting all the host's slots.
     */
    public @Nullable String exceededBy(ResourceRequest resources, int hostSlots) {
      if ((resources.exclusive() ? hostSlots : resources.cpus()) > cpus) {
        return "--cpus " + cpus;
      }
      if (resources.memoryBytes() > memoryBytes) {
        return "--mem " + Text.size(memoryBytes);
      }
      if (hasTimeLimit()
          && (resources.timeLimitMillis() == 0 || resources.timeLimitMillis() > timeLimitMillis)) {
        return "--time " + Durations.formatExact(timeLimitMillis);
      }
      return resources.ranks() > ranks
          ? "-n " + ranks
          : resources.priority() > priority ? "--priority " + priority : null;
    }
  }
}
