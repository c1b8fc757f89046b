package org.jobd.daemon.config;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jobd.daemon.model.PeriodicCommand;
import org.jobd.jsh.cli.submit.TemplateDefaults;
import org.jobd.jsh.host.HostAttributes;
import org.jobd.jsh.resource.JobTemplate;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.text.Durations;
import org.jobd.jsh.text.Text;

/**
 * The site-specific settings of jobd.conf: labels, metrics, workstation scavenging and the profile.
 *
 * @param idleForMillis how long the owner must have been away; 0 unless this is a workstation
 * @param ownerProbe detects the workstation's owner; with no command, from terminals and CPU use
 * @param profile the profile's shell command, or empty for none
 */
public record SitePolicy(
    Map<String, String> labels,
    Map<String, PeriodicCommand> metrics,
    long idleForMillis,
    Optional<PeriodicCommand> ownerProbe,
    String profile) {
  private static final long DEFAULT_METRIC_MILLIS = 10_000;
  private static final long DEFAULT_IDLE_MILLIS = 15 * 60_000;
  private static final int WEEK_SECONDS = 7 * 86_400;

  /**
   * With either period the owner is noticed within two seconds. Measuring CPU use needs the longer
   * one.
   */
  private static final long OWNER_SCRIPT_MILLIS = 500;

  private static final long OWNER_SAMPLE_MILLIS = 1000;

  static SitePolicy read(Section root) throws SetupException {
    Map<String, String> labels = new TreeMap<>();
    for (String name : names(root, "labels")) {
      labels.put(
          name, root.section("labels").orElseThrow().text(name, SitePolicy::label).orElseThrow());
    }
    Map<String, PeriodicCommand> metrics = new TreeMap<>();
    for (String name : names(root, "metrics")) {
      Section all = root.section("metrics").orElseThrow();
      Section metric = all.section(name).orElseThrow().allowing("command", "every");
      if (labels.containsKey(name)) {
        throw all.error(name, name + " is both a label and a metric; rename one");
      }
      metrics.put(
          name,
          new PeriodicCommand(
              metric
                  .text("command", SitePolicy::command)
                  .orElseThrow(
                      () ->
                          all.error(
                              name,
                              "metrics."
                                  + name
                                  + " has no command; give it one that prints a number")),
              metric.millis("every", 1, WEEK_SECONDS).orElse(DEFAULT_METRIC_MILLIS)));
    }
    String profile = root.text("profile", SitePolicy::command).orElse("");
    if (root.section("scavenge").isEmpty()) {
      return new SitePolicy(labels, metrics, 0, Optional.empty(), profile);
    }
    Section scavenge = root.section("scavenge").orElseThrow().allowing("idle-for", "owner-active");
    return new SitePolicy(
        labels,
        metrics,
        scavenge.millis("idle-for", 1, WEEK_SECONDS).orElse(DEFAULT_IDLE_MILLIS),
        Optional.of(
            scavenge
                .text("owner-active", SitePolicy::command)
                .map(command -> new PeriodicCommand(command, OWNER_SCRIPT_MILLIS))
                .orElse(new PeriodicCommand("", OWNER_SAMPLE_MILLIS))),
        profile);
  }

  private static List<String> names(Section root, String key) throws SetupException {
    List<String> names = root.section(key).map(Section::keys).orElse(List.of());
    if (names.size() > HostAttributes.MAX_ENTRIES) {
      throw root.error(
          key,
          "this is over the limit of " + HostAttributes.MAX_ENTRIES + " " + key + "; use fewer");
    }
    for (String name : names) {
      if (!Requirement.KEY.matcher(name).matches()) {
        throw root.section(key)
            .orElseThrow()
            .error(
                name,
                Text.quote(name)
                    + " cannot be required; use up to 64 letters, digits, '-' and '_'");
      }
    }
    return names;
  }

  private static String label(String value) {
    if (!Requirement.VALUE.matcher(value).matches()) {
      throw new IllegalArgumentException(
          Text.quote(value)
              + " cannot be required; use up to 64 letters, digits and _ . : / @ + -");
    }
    return value;
  }

  private static String command(String text) {
    if (text.isBlank() || text.contains("\0")) {
      throw new IllegalArgumentException(
          "this is no command; give a line for /bin/sh, or leave the key out");
    }
    return text;
  }

  /** Reads a type's {@code defaults} and {@code ceilings}. */
  static JobTemplate template(Section type) throws SetupException {
    Map<String, String> defaults = new TreeMap<>();
    Optional<Section> given = type.section("defaults");
    if (given.isPresent()) {
      for (String key : given.get().allowing(TemplateDefaults.KEYS.toArray(String[]::new)).keys()) {
        defaults.put(
            key, given.get().text(key, value -> TemplateDefaults.check(key, value)).orElseThrow());
      }
    }
    JobTemplate.Ceilings none = JobTemplate.Ceilings.NONE;
    if (type.section("ceilings").isEmpty()) {
      return new JobTemplate(defaults, none);
    }
    Section ceilings =
        type.section("ceilings").orElseThrow().allowing("cpus", "mem", "time", "n", "priority");
    return new JobTemplate(
        defaults,
        new JobTemplate.Ceilings(
            ceilings.number("cpus", 1, none.cpus()).orElse(none.cpus()),
            ceilings.size("mem").orElse(none.memoryBytes()),
            ceilings.text("time", Durations::parse).orElse(none.timeLimitMillis()),
            ceilings.number("n", 1, none.ranks()).orElse(none.ranks()),
            ceilings
                .number("priority", -none.priority(), none.priority())
                .orElse(none.priority())));
  }
}
