package org.jobd.jsh.cli.submit;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.job.ScriptOptions;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Sizes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;

/**
 * Translates one script's {@code #SBATCH} options into options of {@code jobctl submit}, keeping
 * the meaning that they have in Slurm. Each option is applied or refused; only an option that makes
 * no difference to the job is ignored.
 */
final class Sbatch {
  private static final Pattern FIELD = Pattern.compile("%([0-9]*)(.?)");
  private static final Pattern TIME =
      Pattern.compile("(?:([0-9]{1,4})-)?([0-9]{1,7})(?::([0-9]{1,7}))?(?::([0-9]{1,7}))?");

  /**
   * The values needed to expand %x, %u and %j in a file name. They are known only once the whole
   * script has been read.
   */
  record FileNameValues(String jobName, String user, boolean isArray) {}

  /**
   * An option as it was written.
   *
   * @param location the script's name and the line number, as a prefix for messages
   */
  private record WrittenOption(String location, String spelling, String value) {
    String text() {
      return spelling + (spelling.startsWith("--") ? "=" : " ") + value;
    }

    /**
     * Returns an error with the location in it. For use after all the lines have been read, when
     * {@link Directives} does not add the location.
     */
    UsageException conflict(String causeAndRemedy) {
      return new UsageException(location + quote(text()) + " " + causeAndRemedy);
    }
  }

  private final SubmitOptions options;
  private final FileNameValues fileNameValues;
  private final List<String> warnings;

  /** The last occurrence of each option that takes a value, by the option's full name. */
  private final Map<String, WrittenOption> lastByName = new HashMap<>();

  private ScriptOptions.OpenMode openMode = ScriptOptions.OpenMode.AUTOMATIC;
  private ScriptOptions.Requeue requeue = ScriptOptions.Requeue.ALLOWED;

  /** Reading directives will add to the given options and warnings. */
  Sbatch(SubmitOptions options, FileNameValues fileNameValues, List<String> warnings) {
    this.options = options;
    this.fileNameValues = fileNameValues;
    this.warnings = warnings;
  }

  void read(List<String> words, String location) {
    for (Deque<String> rest = new ArrayDeque<>(words); !rest.isEmpty(); ) {
      String word = rest.remove();
      if (word.length() < 2 || word.charAt(0) != '-') {
        throw new UsageException(
            quote(word) + " is not an option; put a value with blanks in quotes");
      }
      boolean isLongOption = word.startsWith("--");
      int end = !isLongOption ? 2 : word.contains("=") ? word.indexOf('=') : word.length();
      String spelling = word.substring(0, end);
      String name = SbatchNames.resolve(spelling);
      String value = end < word.length() ? word.substring(isLongOption ? end + 1 : end) : null;
      boolean ignored = SbatchNames.IGNORED.contains(name);
      if (ignored) {
        warnings.add(location + quote(spelling) + " has no counterpart here, and is ignored");
      }
      if (SbatchNames.FLAGS.contains(name)) {
        if (value != null && (isLongOption || value.startsWith("-"))) {
          throw refusal(word, "write " + spelling + " with no value");
        }
        if (value != null) {
          rest.addFirst("-" + value); // as in -Ht10
        }
        applyFlag(name);
        continue;
      }
      if (value == null && !rest.isEmpty() && !rest.element().startsWith("-")) {
        value = rest.remove();
      }
      if (value == null && name.equals("nice")) {
        value = "100";
      }
      if (value == null || (value.isEmpty() && !ignored)) {
        throw new UsageException(quote(word) + " needs a value; write --" + name + "=VALUE");
      }
      if (!ignored) {
        WrittenOption option = new WrittenOption(location, spelling, value);
        applyOption(name, option);
        lastByName.put(name, option);
      }
    }
  }

  private void applyFlag(String name) {
    switch (name) {
      case "hold", "exclusive" -> options.add("--" + name, "true");
      case "requeue" -> requeue = ScriptOptions.Requeue.ALLOWED;
      case "no-requeue" -> {
        requeue = ScriptOptions.Requeue.FORBIDDEN;
        Stream.of("--retries", "--preemptible", "--checkpoint").forEach(options::unset);
      }
      default -> {} // #PBS lines are never read, and the others change only what sbatch prints.
    }
  }

  private void applyOption(String name, WrittenOption option) {
    String value = option.value;
    switch (name) {
      case "job-name" -> options.add("-J", value);
      case "output" -> options.add("-o", translateFilePattern(value));
      case "error" -> options.add("-e", translateFilePattern(value));
      case "array" -> options.add("--array", value);
      case "chdir" -> options.add("-C", value);
      case "nodelist" -> options.add("-H", value);
      case "ntasks" -> options.add("-n", value);
      case "cpus-per-task" -> options.add("--cpus", value);
      case "priority" -> options.add("--priority", value);
      case "time" -> applyTime(value);
      case "dependency" -> applyDependencies(option);
      case "nice" -> {
        require(option, "[-+]?[0-9]{1,6}", "give a whole number of up to six digits");
        options.add("--priority", Integer.toString(-Integer.parseInt(value)));
      }
      case "mem", "mem-per-cpu" -> applyMemory(name, option);
      case "nodes" ->
          require(
              option,
              "1|1-1",
              "ask for one node, or give only -n, which takes as many hosts as it needs");
      case "ntasks-per-node" ->
          require(option, "[1-9][0-9]{0,3}", "give a whole number from 1 to 9999");
      case "open-mode" -> {
        require(option, "(?i)append|truncate", "write append or truncate");
        openMode = ScriptOptions.OpenMode.valueOf(value.toUpperCase(Locale.ROOT));
      }
      case "export" ->
          require(
              option,
              "(?i)all",
              "a job gets all of your environment, so set variables in the script, or run `jobctl submit` under `env`");
      case "input" ->
          require(option, "/dev/null", "a job has no stdin, so put `exec <FILE` in the script");
      case "kill-on-invalid-dep" ->
          require(
              option, "(?i)yes", "a job whose dependency fails is always cancelled, so remove it");
      default -> throw new AssertionError(name);
    }
  }

  private static void require(WrittenOption option, String pattern, String remedy) {
    if (!option.value.matches(pattern)) {
      throw refusal(option.text(), remedy);
    }
  }

  /** In Slurm a bare number means megabytes, and zero means all of a node's memory. */
  private void applyMemory(String name, WrittenOption option) {
    options.unset("--mem");
    lastByName.remove("mem-per-cpu");
    if (name.equals("mem-per-cpu")) {
      require(option, "(?i)[1-9][0-9]{0,8}([KMGT]B?)?", "write a size such as 500M or 4G");
    } else if (option.value.matches("(?i)0+[KMGT]?B?")) {
      options.add("--exclusive", "true");
    } else {
      options.add("--mem", sizeWithUnit(option));
    }
  }

  private static String sizeWithUnit(WrittenOption option) {
    return option.value + (option.value.matches("[0-9]+") ? "M" : "");
  }

  /** Translates a file name pattern. In Slurm each task of an array is a job with its own %j. */
  private String translateFilePattern(String pattern) {
    if (pattern.contains("\\")) {
      // In Slurm a backslash anywhere makes every % an ordinary character.
      return escapePercent(pattern.replaceAll("\\\\(.?)", "$1"));
    }
    return FIELD
        .matcher(pattern)
        .replaceAll(
            field -> {
              String width = field.group(1).replaceFirst("^0+", "");
              if (width.length() > 1) {
                throw refusal(field.group(), "pad to 9 digits at most");
              }
              return Matcher.quoteReplacement(
                  switch (field.group(2)) {
                    case "j", "J" -> "%" + width + (fileNameValues.isArray ? "j_%a" : "j");
                    case "A" -> "%" + width + "j";
                    case "a" -> "%" + width + "a";
                    case "N" -> "%h";
                    case "n", "t" -> "0".repeat(width.isEmpty() ? 1 : Integer.parseInt(width));
                    case "s" -> "batch";
                    case "x" -> escapePercent(fileNameValues.jobName);
                    case "u" -> escapePercent(fileNameValues.user);
                    case "%" -> "%%";
                    default ->
                        throw refusal(
                            field.group(), "in a file's name use %A, %a, %j, %N, %u, %x or %%");
                  });
            });
  }

  private static String escapePercent(String text) {
    return text.replace("%", "%%");
  }

  private void applyTime(String text) {
    long seconds = text.matches("(?i)unlimited|infinite|-1") ? 0 : parseSeconds(text);
    if (seconds == 0) {
      options.unset("--time");
    } else {
      options.add("--time", seconds + "s");
    }
  }

  /** Parses M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. Zero means no limit. */
  private static long parseSeconds(String text) {
    Matcher parts = TIME.matcher(text);
    if (!parts.matches()) {
      throw new UsageException(
          quote(text) + " is not a time to Slurm; write minutes, or [DAYS-]HOURS:MINUTES:SECONDS");
    }
    long seconds = parts.group(1) == null ? 0 : 86_400 * Long.parseLong(parts.group(1));
    long unit = parts.group(1) != null || parts.group(4) != null ? 3600 : 60;
    for (int group = 2; group <= 4 && parts.group(group) != null; group++, unit /= 60) {
      seconds += unit * Long.parseLong(parts.group(group));
    }
    return seconds;
  }

  private void applyDependencies(WrittenOption option) {
    if (lastByName.containsKey("dependency")) {
      throw refusal(
          option.text(),
          "to Slurm it replaces the one before, so remove that, or join the two with a comma");
    }
    for (String condition : option.value.split(",", -1)) {
      String[] parts =
          (condition.matches("[0-9].*") ? "afterany:" + condition : condition).split(":", 2);
      if (parts.length != 2
          || !parts[0].matches("afterok|afterany")
          || parts[1].matches(".*[?+].*")) {
        throw refusal(
            option.text(),
            parts[0].equals("singleton")
                ? "to run one such job at a time, use `#JSH --queue NAME` with -H HOST"
                : parts[0].equals("afternotok")
                    ? "use afterany, and begin the script with `jobctl wait ID && exit`"
                    : "use only afterok:ID and afterany:ID, joined by commas");
      }
      options.add(
          parts[0].equals("afterok") ? "--after" : "--after-any", parts[1].replace(':', ','));
    }
  }

  /**
   * Returns how many ranks must all be on one host, or 0 if there are no ranks or they may be
   * spread over hosts.
   */
  int localRanks(SubmitOptions requested) {
    int ranks = requested.resources().ranks();
    WrittenOption perNode = lastByName.get("ntasks-per-node");
    if (perNode == null) {
      return lastByName.containsKey("nodes") ? ranks : 0;
    }
    if (ranks > Integer.parseInt(perNode.value)) {
      throw perNode.conflict(
          "cannot be obeyed for "
              + ranks
              + " tasks, since it works only on one host; give only -n");
    }
    return ranks > 0 ? ranks : Integer.parseInt(perNode.value);
  }

  /**
   * Applies the options whose meaning depends on other options.
   *
   * @param requested the options from the command line, the whole script and the job's type
   * @return those options in the form that the scheduler needs
   */
  SubmitOptions resolve(SubmitOptions requested) {
    SubmitOptions resolved = new SubmitOptions();
    int localRanks = localRanks(requested);
    long slots = (long) Math.max(1, localRanks) * requested.resources().cpus();
    if (localRanks > 0) {
      if (slots > ResourceRequest.MAX_CPUS) {
        throw new UsageException(
            "the script asks for "
                + slots
                + " CPUs of one host; ask for "
                + ResourceRequest.MAX_CPUS
                + " at most");
      }
      resolved.unset("-n");
      resolved.add("--cpus", Long.toString(slots));
    }
    WrittenOption perCpu = lastByName.get("mem-per-cpu");
    if (perCpu != null && !requested.has("--mem")) {
      if (localRanks == 0 && requested.resources().ranks() > 1) {
        throw perCpu.conflict(
            "cannot be obeyed for a job that may take several hosts; add -N 1, or give --mem for each host");
      }
      double bytes = (double) slots * Sizes.parse(sizeWithUnit(perCpu));
      if (bytes >= 1e15) {
        throw perCpu.conflict("comes to more memory than any host has; ask for less");
      }
      resolved.add("--mem", (long) bytes + "B");
    }
    WrittenOption hosts = lastByName.get("nodelist");
    if (hosts != null
        && !lastByName.containsKey("nodes")
        && requested.get("-H").latin1().equals(hosts.value)
        && requested.hosts().size() > 1) {
      throw hosts.conflict(
          "asks Slurm for all of those hosts, which cannot be obeyed here; to choose among them, add -N 1 or write `#JSH -H`");
    }
    return resolved.fillFrom(requested);
  }

  /**
   * Returns the settings that apply to each attempt of the job.
   *
   * @param resolved the final options. If they ask for a restart, they override --no-requeue,
   *     because only a later line, the command line or the profile script can have asked for it
   */
  ScriptOptions scriptOptions(SubmitOptions requested, SubmitOptions resolved) {
    ResourceRequest resources = resolved.resources();
    boolean restarts =
        resolved.retries() > 0 || resources.preemptible() || resources.checkpoint().isEnabled();
    return new ScriptOptions(
        openMode, restarts ? ScriptOptions.Requeue.ALLOWED : requeue, localRanks(requested));
  }

  static UsageException refusal(String what, String remedy) {
    return new UsageException(quote(what) + " cannot be obeyed here; " + remedy);
  }

  static String quote(String word) {
    return Text.quote(new Bytes(word).toString());
  }
}
