package org.jobd.jsh.cli.submit;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.resource.JobTemplate;
import org.jobd.jsh.text.Durations;
import org.jobd.jsh.usage.UsageException;

/** The default options that a detached job gets from its job type. */
public final class TemplateDefaults {
  /** The options that a type may give a default for, without their dashes. */
  public static final List<String> KEYS =
      List.of(
          "cpus",
          "mem",
          "resource",
          "exclusive",
          "time",
          "n",
          "require",
          "priority",
          "preemptible",
          "checkpoint",
          "retries",
          "queue");

  private TemplateDefaults() {}

  /**
   * Returns the value if it is valid for the option.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public static String check(String key, String value) {
    try {
      SubmitOptions.fromKeys(Map.of(key, value));
      return value;
    } catch (UsageException e) {
      throw new IllegalArgumentException(
          String.valueOf(e.getMessage()).replaceFirst("^-[-a-z]*: ", ""), e);
    }
  }

  /**
   * Returns the type's defaults on this host, or, if this host lacks the type, on the first listed
   * host that has it.
   */
  static SubmitOptions defaults(List<HostStatus> hosts, String type) {
    List<HostRecord.TypeUse> uses =
        hosts.stream()
            .sorted(Comparator.comparing(host -> !host.isSelf()))
            .map(HostStatus::record)
            .filter(Objects::nonNull)
            .map(record -> record.types().get(type))
            .filter(Objects::nonNull)
            .toList();
    Map<String, String> defaults =
        new HashMap<>(uses.isEmpty() ? Map.of() : uses.get(0).template().defaults());
    // If every host limits the run time, a job with no --time would be refused everywhere.
    uses.stream()
        .filter(use -> use.slots() > 0)
        .map(use -> use.template().ceilings())
        .max(Comparator.comparingLong(JobTemplate.Ceilings::timeLimitMillis))
        .filter(JobTemplate.Ceilings::hasTimeLimit)
        .ifPresent(
            longest ->
                defaults.putIfAbsent("time", Durations.formatExact(longest.timeLimitMillis())));
    return SubmitOptions.fromKeys(defaults);
  }
}
