package org.jobd.jsh.cli.submit;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.cli.jsh.JshOptions;
import org.jobd.jsh.job.ArraySpec;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.Parsers;
import org.jobd.jsh.usage.UsageException;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;

/** The options of {@code jobctl submit}, from its command line or a script's directives. */
public final class SubmitOptions {

  private static final Map<String, String> SHORT_OPTION_BY_KEY =
      Map.of("name", "-J", "type", "-t", "hosts", "-H", "n", "-n");
  private static final Pattern QUEUE = Pattern.compile("[A-Za-z0-9_.+-]{1,64}");

  /** Declares the options to picocli. The values are read from the parse result, not the fields. */
  @SuppressWarnings("unused")
  public static final class SubmitOptionFields {
    @Option(names = "-J", paramLabel = "NAME", description = "Its name in listings.")
    private String name = "";

    @Option(
        names = "-o",
        paramLabel = "FILE",
        description =
            "Its output (default: jobd-%%j.out); %%j is the id, %%a the task, %%h the host.")
    private String stdout = "";

    @Option(
        names = "-e",
        paramLabel = "FILE",
        description = "Its errors (default: with its output).")
    private String stderr = "";

    @Option(
        names = "-t",
        paramLabel = "TYPE",
        description = "The job type (default: $JSH_TYPE, else a guess).")
    private String type = "";

    @Option(
        names = "-H",
        paramLabel = "HOSTS",
        description = "Choose among these only (default: $JSH_HOSTS).")
    private String hosts = "";

    @Option(
        names = "-C",
        paramLabel = "DIR",
        description = "Run in DIR of the executing host, shared or not.")
    private String directory = "";

    @Option(names = "--all", description = "Run once on every host, with no slot.")
    private boolean all;

    @Option(
        names = "--array",
        paramLabel = "1-100[:STEP][%LIMIT]",
        description = "Run once for each index, which is in $JOBD_TASK.")
    private String array = "";

    @Option(
        names = "--after",
        paramLabel = "ID",
        description = "Start once that job has succeeded; else end as cancelled.")
    private List<String> after = new ArrayList<>();

    @Option(
        names = "--after-any",
        paramLabel = "ID",
        description = "Start once that job has ended.")
    private List<String> afterAny = new ArrayList<>();

    @Option(names = "--hold", description = "Start only after `jobctl release`.")
    private boolean hold;

    @Option(
        names = "--queue",
        paramLabel = "NAME",
        description = "On each host, run one job of this queue at a time, in order.")
    private String queue = "";

    @Option(
        names = "--then",
        paramLabel = "LINE",
        description = "Run this here once all tasks have ended, with $JOBD_STATUS.")
    private String then = "";

    @Mixin
    private final ResourceOptions.ResourceOptionFields resources =
        new ResourceOptions.ResourceOptionFields();

    @Option(
        names = "--retries",
        paramLabel = "N",
        description = "Run it again, so often, after a failure or a lost host.")
    private String retries = "";
  }

  /** The values of each option, decoded as Latin-1, with one character for each byte. */
  private final Map<String, List<String>> given = new HashMap<>();

  /** Options that were turned off, and so take no value from {@link #fillFrom}. */
  private final Set<String> unset = new HashSet<>();

  /**
   * Returns the options that picocli has parsed.
   *
   * @throws UsageException if a value is invalid
   */
  public static SubmitOptions of(ParseResult parsed) {
    SubmitOptions options = new SubmitOptions();
    parsed
        .matchedOptions()
        .forEach(
            option -> options.given.put(option.longestName(), List.copyOf(option.stringValues())));
    return options.validated();
  }

  /** Returns options from a map whose keys are those of job templates and the profile script. */
  static SubmitOptions fromKeys(Map<String, String> values) {
    SubmitOptions options = new SubmitOptions();
    values.forEach(
        (key, value) ->
            options.given.put(
                SHORT_OPTION_BY_KEY.getOrDefault(key, "--" + key),
                List.of(Bytes.of(value).latin1())));
    return options.validated();
  }

  private SubmitOptions validated() {
    array();
    resources();
    retries();
    hosts();
    queue();
    dependencies(Set.of());
    file("-o");
    file("-e");
    return this;
  }

  /** Copies in the options that are neither set nor turned off here, and returns this object. */
  SubmitOptions fillFrom(SubmitOptions defaults) {
    defaults.given.forEach(
        (name, values) -> {
          if (!unset.contains(name)) {
            given.putIfAbsent(name, values);
          }
        });
    unset.addAll(defaults.unset);
    return this;
  }

  /** Appends options, as if they came later on the same command line. */
  void add(SubmitOptions later) {
    later.given.forEach(
        (name, values) ->
            given.merge(
                name,
                values,
                (one, other) -> Stream.concat(one.stream(), other.stream()).toList()));
  }

  /**
   * Appends one option, whose value is decoded as Latin-1.
   *
   * @throws UsageException if the value is invalid
   */
  void add(String option, String value) {
    SubmitOptions one = new SubmitOptions();
    one.given.put(option, List.of(value));
    add(one.validated());
  }

  /** Removes the option's values, and keeps {@link #fillFrom} from supplying others. */
  void unset(String option) {
    given.remove(option);
    unset.add(option);
  }

  boolean has(String option) {
    return given.containsKey(option);
  }

  /** Returns the option's last value, or empty bytes if it has none. */
  Bytes get(String option) {
    List<String> values = getAll(option);
    return values.isEmpty() ? Bytes.EMPTY : new Bytes(values.get(values.size() - 1));
  }

  ArraySpec array() {
    return read("--array", ArraySpec.NONE, ArraySpec::parse);
  }

  ResourceRequest resources() {
    return ResourceOptions.read(this);
  }

  List<String> getAll(String option) {
    return given.getOrDefault(option, List.of());
  }

  /**
   * A flag can be turned off, as in {@code --exclusive=false}, to override a job type's default.
   */
  boolean flag(String option) {
    return read(
        option,
        false,
        text -> {
          if (!text.matches("|true|false")) {
            throw new IllegalArgumentException(Text.quote(text) + " is neither true nor false");
          }
          return !text.equals("false");
        });
  }

  int number(String option, int defaultValue, int min, int max) {
    return read(
        option,
        defaultValue,
        text -> {
          if (!text.matches("[-+]?[0-9]{1,9}")
              || Integer.parseInt(text) < min
              || Integer.parseInt(text) > max) {
            throw new IllegalArgumentException(
                Text.quote(text)
                    + " is not a whole number from "
                    + min
                    + " to "
                    + max
                    + "; give one");
          }
          return Integer.parseInt(text);
        });
  }

  Set<String> hosts() {
    return has("-H") ? JshOptions.hosts("-H", get("-H")) : Set.of();
  }

  Bytes file(String option) {
    return read(option, Bytes.EMPTY, unused -> OutputFiles.check(get(option)));
  }

  int retries() {
    return number("--retries", 0, 0, 9999);
  }

  String queue() {
    return read(
        "--queue",
        "",
        text -> {
          if (!QUEUE.matcher(text).matches()) {
            throw new IllegalArgumentException(
                Text.quote(text)
                    + " cannot name a queue; use up to 64 letters, digits, '-' and '_'");
          }
          return text;
        });
  }

  List<Dependency> dependencies(Set<String> listedHosts) {
    List<Dependency> all = new ArrayList<>();
    for (String option : List.of("--after", "--after-any")) {
      Dependency.Kind kind =
          option.equals("--after") ? Dependency.Kind.SUCCEEDED : Dependency.Kind.ENDED;
      getAll(option).stream()
          .flatMap(ids -> Stream.of(ids.split(",", -1)))
          .forEach(id -> all.add(new Dependency(kind, Parsers.jobId(id, listedHosts))));
    }
    return all;
  }

  <T> T read(String option, T defaultValue, Function<String, T> parser) {
    try {
      return has(option) ? parser.apply(get(option).toString()) : defaultValue;
    } catch (IllegalArgumentException e) {
      throw new UsageException(option + ": " + e.getMessage());
    }
  }
}
