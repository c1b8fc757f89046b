package org.jobd.jsh.cli.submit;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jobd.jsh.cli.jsh.JshOptions;
import org.jobd.jsh.cli.jsh.JshParser;
import org.jobd.jsh.report.Json;
import org.jobd.jsh.resource.Checkpoint;
import org.jobd.jsh.resource.Items;
import org.jobd.jsh.resource.RankRules;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.slurm.JobOptions;
import org.jobd.jsh.text.Durations;
import org.jobd.jsh.text.Sizes;
import org.jobd.jsh.text.Text;
import picocli.CommandLine.Option;

/** The options of {@code jobctl submit} that set a job's resources, limits and priority. */
public final class ResourceOptions {

  private static final Map<String, String> SIGNAL_NUMBERS =
      Map.of(
          "1", "HUP", "2", "INT", "3", "QUIT", "10", "USR1", "12", "USR2", "14", "ALRM", "15",
          "TERM");

  /** Declares the options to picocli. The values are read from the parse result, not the fields. */
  @SuppressWarnings("unused")
  static final class ResourceOptionFields {
    @Option(names = "--require", paramLabel = "EXPR", description = JshParser.REQUIRE_DESCRIPTION)
    private List<String> require = new ArrayList<>();

    @Option(
        names = "--cpus",
        paramLabel = "N",
        description = "Take N slots of one host; with -n, for each rank.")
    private String cpus = "";

    @Option(
        names = "--mem",
        paramLabel = "SIZE",
        description = "Start only where this much memory is free: 500M, 4G.")
    private String memory = "";

    @Option(
        names = "--resource",
        paramLabel = "NAME=N",
        description = JshParser.RESOURCE_DESCRIPTION)
    private List<String> resource = new ArrayList<>();

    @Option(names = "--gpus", paramLabel = "N", description = "The same as --resource gpu=N.")
    private String gpus = "";

    @Option(
        names = "--gres",
        paramLabel = "NAME[:N]",
        description = "The same as --resource NAME=N.")
    private String gres = "";

    @Option(names = "--exclusive", description = "Take every slot of a host.")
    private boolean exclusive;

    @Option(
        names = "--time",
        paramLabel = "DURATION",
        description =
            "End it after this long: 90s, 10m, 1h30m, 2d. A short job may pass a wide one.")
    private String time = "";

    @Option(
        names = "-n",
        paramLabel = "N",
        description = "Take N slots at once, on several hosts if need be, for mpirun.")
    private String ranks = "";

    @Option(names = "--priority", paramLabel = "N", description = "Higher goes first (default: 0).")
    private String priority = "";

    @Option(
        names = "--preemptible",
        description = "Give way to a job of higher priority, and run again later.")
    private boolean preemptible;

    @Option(
        names = "--checkpoint",
        paramLabel = "SIGNAL[:PERIOD]",
        description = "Have it save to $JOBD_CHECKPOINT_DIR so often, and before eviction.")
    private String checkpoint = "";
  }

  private ResourceOptions() {}

  static ResourceRequest read(SubmitOptions options) {
    return new ResourceRequest(
            options.number("--cpus", 1, 1, ResourceRequest.MAX_CPUS),
            options.read("--mem", 0L, Sizes::parse),
            options.flag("--exclusive"),
            options.read("--time", 0L, Durations::parse),
            options.number("-n", 0, 1, ResourceRequest.MAX_RANKS),
            options.number(
                "--priority", 0, -ResourceRequest.MAX_PRIORITY, ResourceRequest.MAX_PRIORITY),
            options.flag("--preemptible"),
            JshOptions.requirements(options.getAll("--require")),
            options.read("--checkpoint", Checkpoint.NONE, ResourceOptions::parseCheckpoint))
        .with(items(options), RankRules.ANY, Optional.empty());
  }

  private static Map<String, Integer> items(SubmitOptions options) {
    List<String> counts = new ArrayList<>(options.getAll("--resource"));
    options.getAll("--gres").forEach(gres -> counts.add(JobOptions.gresAsCounts(gres)));
    if (options.has("--gpus")) {
      counts.add(JobOptions.gresAsCounts("gpu:" + options.get("--gpus").latin1()));
    }
    return JshOptions.items(counts);
  }

  private static Checkpoint parseCheckpoint(String text) {
    String[] parts = text.split(":", 2);
    String name = parts[0].toUpperCase(Locale.ROOT).replaceFirst("^SIG", "");
    if (name.isEmpty()) {
      throw new IllegalArgumentException("name a signal, as in USR1 or USR1:10m");
    }
    return new Checkpoint(
        SIGNAL_NUMBERS.getOrDefault(name, name), parts.length == 1 ? 0 : Durations.parse(parts[1]));
  }

  static String show(Checkpoint checkpoint) {
    return checkpoint.signal()
        + (checkpoint.periodMillis() == 0
            ? ""
            : ":" + Durations.formatExact(checkpoint.periodMillis()));
  }

  /** Returns the command-line options that would ask for these resources. */
  public static String show(ResourceRequest resources) {
    return Stream.of(
            resources.ranks() > 0 ? "-n " + resources.ranks() : "",
            resources.cpus() > 1 ? "--cpus " + resources.cpus() : "",
            resources.memoryBytes() > 0 ? "--mem " + Text.size(resources.memoryBytes()) : "",
            resources.items().isEmpty() ? "" : "--resource " + Items.join(resources.items()),
            resources.exclusive() ? "--exclusive" : "",
            resources.timeLimitMillis() > 0
                ? "--time " + Durations.formatExact(resources.timeLimitMillis())
                : "",
            resources.requirements().isEmpty()
                ? ""
                : "--require " + Requirement.join(resources.requirements()),
            resources.priority() != 0 ? "--priority " + resources.priority() : "",
            resources.preemptible() ? "--preemptible" : "",
            resources.checkpoint().isEnabled()
                ? "--checkpoint " + show(resources.checkpoint())
                : "")
        .filter(option -> !option.isEmpty())
        .collect(joining(" "));
  }

  /** Adds the resources to the JSON under their options' names, in bytes and seconds. */
  public static Json addToJson(Json job, ResourceRequest resources) {
    return job.put("cpus", resources.cpus())
        .putOrNull("mem", resources.memoryBytes() > 0, resources.memoryBytes())
        .putOrNull("resource", Items.join(resources.items()))
        .put("exclusive", resources.exclusive())
        .putOrNull("time", resources.timeLimitMillis() > 0, resources.timeLimitMillis() / 1e3)
        .putOrNull("n", resources.ranks() > 0, resources.ranks())
        .putOrNull("require", Requirement.join(resources.requirements()))
        .put("priority", resources.priority())
        .put("preemptible", resources.preemptible())
        .putOrNull("checkpoint", show(resources.checkpoint()));
  }
}
