package org.jobd.jsh.host;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jobd.jsh.resource.Requirement;
import org.jspecify.annotations.Nullable;

/**
 * A host's labels and metrics, which {@link Requirement}s are tested against.
 *
 * @param labels fixed values
 * @param metrics changing values; a metric is empty if its script has given no number
 * @param scriptError what is wrong with the host's scripts, if anything
 */
public record HostAttributes(
    Map<String, String> labels, Map<String, String> metrics, Optional<String> scriptError) {
  public static final HostAttributes NONE =
      new HostAttributes(Map.of(), Map.of(), Optional.empty());

  /** The limit on the number of labels, and separately on the number of metrics. */
  public static final int MAX_ENTRIES = 64;

  /** Describes an unmet requirement that no change of a metric could meet, or returns null. */
  @Nullable String whyNever(List<Requirement> requirements) {
    for (Requirement requirement : requirements) {
      if (!metrics.containsKey(requirement.key())
          && !requirement.isMetBy(labels.get(requirement.key()))) {
        return describeUnmet(requirement, labels.get(requirement.key()));
      }
    }
    return null;
  }

  /** Describes a requirement that a metric does not meet at present, or returns null. */
  public @Nullable String whyNotNow(List<Requirement> requirements) {
    for (Requirement requirement : requirements) {
      if (metrics.containsKey(requirement.key())
          && !requirement.isMetBy(metrics.get(requirement.key()))) {
        return describeUnmet(requirement, metrics.get(requirement.key()));
      }
    }
    return null;
  }

  public boolean meet(List<Requirement> requirements) {
    return whyNever(requirements) == null && whyNotNow(requirements) == null;
  }

  private static String describeUnmet(Requirement requirement, @Nullable String actual) {
    return "does not meet "
        + requirement
        + (actual == null
            ? " (it has no such label or metric)"
            : actual.isEmpty() ? " (its script gives no value)" : " (it has " + actual + ")");
  }
}
