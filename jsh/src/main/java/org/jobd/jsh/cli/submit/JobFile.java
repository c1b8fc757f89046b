package org.jobd.jsh.cli.submit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueType;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.caller.FirstWord;
import org.jobd.jsh.job.ArraySpec;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.NoIncludes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;

/** Reads the HOCON file of {@code submit --file}: named tasks, some of which wait for others. */
public final class JobFile {
  private static final int MAX_BYTES = 1 << 20;
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_-]{0,63}");
  private static final List<String> OWN_KEYS =
      List.of("command", "after", "array", "type", "hosts");

  /**
   * A task or an array.
   *
   * @param after the positions of the tasks that it waits for, which come before it
   */
  public record Task(String name, Bytes command, SubmitOptions options, List<Integer> after) {}

  private final Bytes file;
  private final ConfigObject blocks;
  private final Map<String, Integer> positions = new HashMap<>();
  private final List<Task> tasks = new ArrayList<>();

  /**
   * Returns the job that a file describes.
   *
   * @throws UsageException with the file's name and the line in its message
   */
  public static JobInput job(Bytes file, String content, SubmitOptions commandLine) {
    if (commandLine.has("--array") || commandLine.flag("--all")) {
      throw new UsageException("--file names the tasks itself; leave out --array and --all");
    }
    return new JobInput(
        List.of(file),
        FirstWord.PROGRAM,
        commandLine,
        new JobInput.NamedTasks(new JobFile(file, content).tasks));
  }

  private JobFile(Bytes file, String content) {
    this.file = file;
    String text = decode(content);
    try {
      ConfigObject root =
          ConfigFactory.parseString(
                  text,
                  ConfigParseOptions.defaults()
                      .setOriginDescription(file.toString())
                      .setIncluder(new NoIncludes()))
              .root();
      requireNoSubstitution(root);
      requireKnownKeys(root, List.of("tasks"));
      if (!(root.get("tasks") instanceof ConfigObject block) || block.isEmpty()) {
        throw new UsageException(
            file + " has no tasks; write them as tasks { NAME { command = \"LINE\" } }");
      }
      blocks = block;
    } catch (ConfigException e) {
      throw new UsageException(
          Text.shorten(
              String.valueOf(e.getMessage()).replaceFirst("^(.*?): ([0-9]+):", "$1:$2:"), 400));
    } catch (StackOverflowError e) {
      throw new UsageException(file + " is nested too deeply; a job file has only two levels");
    }
    if (blocks.size() > BatchSpec.MAX_PARTS) {
      throw new UsageException(
          file + " is over the limit of 1,000 named tasks; use arrays, or --each");
    }
    keys(blocks).forEach(name -> requireName(name, text));
    keys(blocks).forEach(name -> add(name, new LinkedHashSet<>()));
    if (tasks.stream().mapToLong(task -> Math.max(1, task.options.array().count())).sum()
        > ArraySpec.MAX_TASKS) {
      throw new UsageException(file + " is over the limit of 100,000 tasks; submit it in parts");
    }
  }

  private String decode(String content) {
    if (content.length() > MAX_BYTES) {
      throw new UsageException(file + " is over the limit of 1 MiB; put long commands in scripts");
    }
    try {
      return UTF_8
          .newDecoder()
          .decode(ISO_8859_1.encode(TextFiles.lines(file, content).collect(joining("\n"))))
          .toString();
    } catch (CharacterCodingException e) {
      throw new UsageException(file + " is not in UTF-8; save it so");
    }
  }

  /** A substitution would look like the shell's, and could grow without bound. */
  private void requireNoSubstitution(ConfigObject object) {
    if (object.toConfig().isResolved()) {
      return;
    }
    for (String key : object.keySet()) {
      ConfigValue value = requireNonNull(object.get(key));
      if (!value.atKey(key).isResolved()) {
        if (value instanceof ConfigObject inner) {
          requireNoSubstitution(inner);
        }
        throw error(
            value, "${...} and += are not allowed outside quotes; put the whole line in quotes");
      }
    }
  }

  private void requireKnownKeys(ConfigObject object, List<String> known) {
    for (String key : keys(object)) {
      if (!known.contains(key)) {
        throw error(
            requireNonNull(object.get(key)),
            "unknown key " + Text.quote(key) + "; the keys here are " + String.join(", ", known));
      }
    }
  }

  private void requireName(String name, String text) {
    ConfigValue block = requireNonNull(blocks.get(name));
    if (!NAME.matcher(name).matches()
        || name.equals(TaskStatus.EPILOG)
        || (name.matches(".*_[0-9]+")
            && blocks.containsKey(name.substring(0, name.lastIndexOf('_'))))) {
      throw error(
          block,
          Text.quote(name)
              + " cannot name a task; use up to 64 letters, digits, '-' and '_', but not `then`, nor another task's name with _NUMBER");
    }
    // HOCON would merge two blocks of one name, and so drop a command. A merged block has a range
    // of lines.
    if (block.origin().description().matches(".*: [0-9]+-[0-9]+")
        && Pattern.compile("(?m)^\\s*\"?" + name + "\"?\\s*[:=]?\\s*\\{")
                .matcher(text)
                .results()
                .count()
            > 1) {
      throw error(block, "there are two tasks named " + name + "; rename one");
    }
  }

  /**
   * Adds a task after all those that it waits for, and returns its position. The path leads to it.
   */
  private int add(String name, Set<String> path) {
    Integer known = positions.get(name);
    if (known != null) {
      return known;
    }
    if (!(blocks.get(name) instanceof ConfigObject block) || !block.containsKey("command")) {
      throw error(
          requireNonNull(blocks.get(name)),
          name + " has no command; write " + name + " { command = \"LINE\" }");
    }
    requireKnownKeys(
        block, Stream.concat(OWN_KEYS.stream(), TemplateDefaults.KEYS.stream()).toList());
    path.add(name);
    List<Integer> after = new ArrayList<>();
    ConfigValue awaited = block.get("after");
    for (ConfigValue item :
        awaited instanceof ConfigList list ? list : Stream.ofNullable(awaited).toList()) {
      String other = scalar("after", item);
      if (!blocks.containsKey(other)) {
        throw error(
            item,
            name
                + " is after "
                + Text.quote(other)
                + ", and there is no such task; the tasks are "
                + Text.abbreviateList(keys(blocks)));
      }
      if (path.contains(other)) {
        throw error(
            item,
            "these tasks wait for each other in a cycle: "
                + Text.abbreviateList(
                    path.stream().dropWhile(earlier -> !earlier.equals(other)).toList())
                + "; remove one `after`");
      }
      after.add(add(other, path));
    }
    path.remove(name);
    positions.put(name, tasks.size());
    tasks.add(
        new Task(
            name,
            command(requireNonNull(block.get("command"))),
            options(block),
            after.stream().distinct().toList()));
    return tasks.size() - 1;
  }

  private Bytes command(ConfigValue value) {
    String line = scalar("command", value);
    if (line.isBlank() || line.contains("\0")) {
      throw error(value, "the command is empty, or holds a NUL; write a shell line");
    }
    if (Character.getType(line.charAt(0)) == Character.INITIAL_QUOTE_PUNCTUATION
        || (line.startsWith("'") && line.indexOf('\'', 1) == line.length() - 1)) {
      throw error(value, "only straight double quotes enclose a command; write command = \"LINE\"");
    }
    return Bytes.of(line);
  }

  private SubmitOptions options(ConfigObject block) {
    Map<String, String> values = new HashMap<>();
    for (String key : keys(block)) {
      ConfigValue value = requireNonNull(block.get(key));
      try {
        if (!key.equals("command") && !key.equals("after")) {
          values.put(key, TemplateDefaults.check(key, scalar(key, value)));
        }
      } catch (IllegalArgumentException e) {
        throw error(value, key + ": " + e.getMessage());
      }
    }
    return SubmitOptions.fromKeys(values);
  }

  private String scalar(String key, ConfigValue value) {
    if (value instanceof ConfigObject
        || value instanceof ConfigList
        || value.valueType() == ConfigValueType.NULL) {
      throw error(value, key + " must be one value; put it in quotes");
    }
    return value.atKey("value").getString("value");
  }

  /** Returns the keys in the file's order. */
  private static List<String> keys(ConfigObject object) {
    return object.keySet().stream()
        .sorted(
            Comparator.<String>comparingInt(
                    key -> requireNonNull(object.get(key)).origin().lineNumber())
                .thenComparing(key -> key))
        .toList();
  }

  private UsageException error(ConfigValue where, String causeAndRemedy) {
    return new UsageException(
        file + ":" + Math.max(1, where.origin().lineNumber()) + ": " + causeAndRemedy);
  }
}
