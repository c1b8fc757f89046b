package org.jobd.jsh.cli;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Text;

/** Puts sbatch's options, with their meanings there, in terms of ours. */
final class Sbatch {
  private static final Map<Character, String> SHORT =
      Map.ofEntries(
          Map.entry('J', "job-name"),
          Map.entry('o', "output"),
          Map.entry('e', "error"),
          Map.entry('a', "array"),
          Map.entry('t', "time"),
          Map.entry('D', "chdir"),
          Map.entry('w', "nodelist"),
          Map.entry('d', "dependency"),
          Map.entry('H', "hold"),
          Map.entry('n', "ntasks"),
          Map.entry('c', "cpus-per-task"));
  private static final Set<String> LONG_ONLY = Set.of("mem", "priority");
  private static final Set<String> FLAGS = Set.of("hold", "exclusive");
  private static final Pattern FIELD = Pattern.compile("%([0-9]*)(.?)");
  private static final Pattern TIME =
      Pattern.compile("(?:([0-9]{1,4})-)?([0-9]{1,7})(?::([0-9]{1,7}))?(?::([0-9]{1,7}))?");

  /** What %x, %u and %j need in a file's name, and only the whole script can tell. */
  record Names(String job, String user, boolean array) {}

  private Sbatch() {}

  static List<String> translate(List<String> words, Names names, Consumer<String> warn) {
    List<String> ours = new ArrayList<>();
    for (Deque<String> rest = new ArrayDeque<>(words); !rest.isEmpty(); ) {
      String word = rest.remove();
      if (word.length() < 2 || word.charAt(0) != '-') {
        throw new UsageException(
            quote(word) + " is not an option; put a value with blanks in quotes");
      }
      boolean spelled = word.startsWith("--");
      int end = !spelled ? 2 : word.contains("=") ? word.indexOf('=') : word.length();
      String name =
          spelled ? spellOut(word.substring(2, end)) : SHORT.getOrDefault(word.charAt(1), "");
      String value = end < word.length() ? word.substring(spelled ? end + 1 : end) : null;
      if (value == null
          && !FLAGS.contains(name)
          && !rest.isEmpty()
          && !rest.element().startsWith("-")) {
        value = rest.remove();
      }
      if (FLAGS.contains(name)) {
        ours.add("--" + name);
      } else if (name.equals("nice") && (value == null || value.matches("-?[0-9]{1,6}"))) {
        ours.add("--priority=" + -(value == null ? 100 : Integer.parseInt(value)));
      } else if (!SHORT.containsValue(name) && !LONG_ONLY.contains(name)) {
        warn.accept(quote(word.substring(0, end)) + " has no counterpart here, and is ignored");
      } else if (value == null || value.isEmpty()) {
        throw new UsageException(quote(word) + " needs a value; write --" + name + "=VALUE");
      } else {
        ours.addAll(option(name, value, names, warn));
      }
    }
    return ours;
  }

  /**
   * sbatch takes the start of a name. These are the names for which no other option starts alike.
   */
  private static String spellOut(String start) {
    return Stream.of("job-name", "output", "error", "array", "dependency", "chdir")
        .filter(name -> start.length() >= 3 && name.startsWith(start))
        .findFirst()
        .orElse(start);
  }

  private static List<String> option(
      String name, String value, Names names, Consumer<String> warn) {
    return switch (name) {
      case "job-name" -> List.of("-J=" + value);
      case "output" -> List.of("-o=" + file(value, names));
      case "error" -> List.of("-e=" + file(value, names));
      case "array" -> List.of("--array=" + value);
      case "chdir" -> List.of("-C=" + value);
      case "nodelist" -> List.of("-H=" + value);
      case "time" -> time(value);
      case "ntasks" -> List.of("-n=" + value);
      case "cpus-per-task" -> List.of("--cpus=" + value);
      case "priority" -> List.of("--priority=" + value);
      // A bare number is megabytes, and zero is all that a node has.
      case "mem" ->
          List.of(
              value.equals("0")
                  ? "--exclusive"
                  : "--mem=" + value + (value.matches("[0-9]+") ? "M" : ""));
      default -> dependencies(value, warn);
    };
  }

  /** To Slurm each task of an array is a job, with a %j of its own. */
  private static String file(String pattern, Names names) {
    return FIELD
        .matcher(pattern)
        .replaceAll(
            field ->
                Matcher.quoteReplacement(
                    switch (field.group(2)) {
                      case "j", "J" -> names.array ? "%j_%a" : "%j";
                      case "A" -> "%j";
                      case "N" -> "%h";
                      case "n", "t" -> "0";
                      case "s" -> "batch";
                      case "x" -> names.job.replace("%", "%%");
                      case "u" -> names.user;
                      default -> field.group();
                    }));
  }

  /** M, M:S, H:M:S, D-H, D-H:M or D-H:M:S, where zero is no limit. */
  private static List<String> time(String text) {
    if (text.matches("(?i)unlimited|infinite|-1")) {
      return List.of();
    }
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
    return seconds == 0 ? List.of() : List.of("--time=" + seconds + "s");
  }

  private static List<String> dependencies(String text, Consumer<String> warn) {
    List<String> options = new ArrayList<>();
    for (String condition : text.split(",", -1)) {
      String[] parts =
          (condition.matches("[0-9].*") ? "afterany:" + condition : condition).split(":", 2);
      if (parts.length == 2 && parts[0].matches("afterok|afterany") && !condition.contains("?")) {
        options.add(
            (parts[0].equals("afterok") ? "--after=" : "--after-any=")
                + parts[1].replace(':', ','));
      } else {
        warn.accept(
            "the dependency " + quote(condition) + " has no counterpart here, and is ignored");
      }
    }
    return options;
  }

  private static String quote(String word) {
    return Text.quote(new Bytes(word).toString());
  }
}
