package org.jobd.jsh.cli.submit;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.cli.jsh.JshOptions;
import org.jobd.jsh.cli.jsh.JshParser;
import org.jobd.jsh.report.Json;
import org.jobd.jsh.resource.Checkpoint;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.resource.Terms;
import org.jobd.jsh.text.Durations;
import org.jobd.jsh.text.Text;
import picocli.CommandLine.Option;

/** The options of {@code jobctl submit} that say what a job needs, and when its turn comes. */
public final class TermOptions {
  private static final Pattern SIZE =
      Pattern.compile("(?i)([0-9]{1,15}(?:\\.[0-9]{1,6})?)(?:([KMGTP])i?B?|B)");
  private static final Map<String, String> SIGNAL_NUMBERS =
      Map.of(
          "1", "HUP", "2", "INT", "3", "QUIT", "10", "USR1", "12", "USR2", "14", "ALRM", "15",
          "TERM");

  /** As {@link SubmitOptions.Declared}. */
  @SuppressWarnings("unused")
  static final class Declared {
    @Option(names = "--require", paramLabel = "EXPR", description = JshParser.REQUIRE)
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

  private TermOptions() {}

  static Terms read(SubmitOptions options) {
    return new Terms(
        options.number("--cpus", 1, 1, Terms.MAX_CPUS),
        options.read("--mem", 0L, TermOptions::size),
        options.flag("--exclusive"),
        options.read("--time", 0L, Durations::parse),
        options.number("-n", 0, 1, Terms.MAX_RANKS),
        options.number("--priority", 0, -Terms.MAX_PRIORITY, Terms.MAX_PRIORITY),
        options.flag("--preemptible"),
        JshOptions.requirements(options.all("--require")),
        options.read("--checkpoint", Checkpoint.NONE, TermOptions::checkpoint));
  }

  static long size(String text) {
    Matcher size = SIZE.matcher(text);
    if (!size.matches()) {
      throw new IllegalArgumentException(
          Text.quote(text) + " is not a size; write it with its unit, as 500M or 4G");
    }
    int power =
        size.group(2) == null ? 0 : 1 + "KMGTP".indexOf(size.group(2).toUpperCase(Locale.ROOT));
    return (long) Math.scalb(Double.parseDouble(size.group(1)), 10 * power);
  }

  private static Checkpoint checkpoint(String text) {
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
        + (checkpoint.periodMillis() == 0 ? "" : ":" + Durations.spell(checkpoint.periodMillis()));
  }

  /** Returns the options that would ask for these terms. */
  public static String show(Terms terms) {
    return Stream.of(
            terms.ranks() > 0 ? "-n " + terms.ranks() : "",
            terms.cpus() > 1 ? "--cpus " + terms.cpus() : "",
            terms.memoryBytes() > 0 ? "--mem " + Text.size(terms.memoryBytes()) : "",
            terms.exclusive() ? "--exclusive" : "",
            terms.limitMillis() > 0 ? "--time " + Durations.spell(terms.limitMillis()) : "",
            terms.requirements().isEmpty()
                ? ""
                : "--require " + Requirement.join(terms.requirements()),
            terms.priority() != 0 ? "--priority " + terms.priority() : "",
            terms.preemptible() ? "--preemptible" : "",
            terms.checkpoint().wanted() ? "--checkpoint " + show(terms.checkpoint()) : "")
        .filter(option -> !option.isEmpty())
        .collect(joining(" "));
  }

  /** Adds the terms under the options' names, in bytes and seconds. */
  public static Json describe(Json job, Terms terms) {
    return job.put("cpus", terms.cpus())
        .putOrNull("mem", terms.memoryBytes() > 0, terms.memoryBytes())
        .put("exclusive", terms.exclusive())
        .putOrNull("time", terms.limitMillis() > 0, terms.limitMillis() / 1e3)
        .putOrNull("n", terms.ranks() > 0, terms.ranks())
        .putOrNull("require", Requirement.join(terms.requirements()))
        .put("priority", terms.priority())
        .put("preemptible", terms.preemptible())
        .putOrNull("checkpoint", show(terms.checkpoint()));
  }
}
