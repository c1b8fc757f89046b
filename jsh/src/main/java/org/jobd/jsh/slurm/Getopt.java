package org.jobd.jsh.slurm;

import static java.util.stream.Collectors.joining;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jobd.jsh.usage.UsageException;

/**
 * Parses options as GNU getopt_long does, and so as Slurm does. In a table, {@code n=ntasks:} is an
 * option with a short form and an argument, and {@code nice::} is one whose argument is optional.
 * Other names for an option follow it, after commas.
 */
public final class Getopt {
  /** What a word that is not an option means. */
  public enum Operands {
    /** It is an error, as in a directive. */
    NONE,
    /** It and all later words are a command. */
    END_OPTIONS,
    ANYWHERE
  }

  private enum Argument {
    NONE,
    REQUIRED,
    OPTIONAL
  }

  private final Map<String, Argument> supported = new HashMap<>();
  private final SortedMap<String, String> nameBySpelling = new TreeMap<>();
  private final Map<Character, String> nameByLetter = new HashMap<>();
  private final UnaryOperator<String> remedy;

  /**
   * Any option that is not supported is refused.
   *
   * @param refusedTable options to know by name, so that an abbreviation means the same as in Slurm
   * @param remedy says what to do in place of an option
   */
  public Getopt(String supportedTable, String refusedTable, UnaryOperator<String> remedy) {
    this.remedy = remedy;
    entries(refusedTable).forEach(this::declare);
    entries(supportedTable + " help usage V=version")
        .forEach(
            entry ->
                supported.put(
                    declare(entry),
                    entry.contains("::")
                        ? Argument.OPTIONAL
                        : entry.contains(":") ? Argument.REQUIRED : Argument.NONE));
  }

  public Getopt(String supportedTable) {
    this(supportedTable, "", name -> "leave it out");
  }

  private static Stream<String> entries(String table) {
    return Stream.of(table.split("\\s+")).filter(entry -> !entry.isEmpty());
  }

  private String declare(String entry) {
    List<String> spellings = List.of(entry.replaceAll("^.=|:", "").split(","));
    String name = spellings.get(0);
    spellings.forEach(spelling -> nameBySpelling.put(spelling, name));
    if (entry.indexOf('=') == 1) {
      nameByLetter.put(entry.charAt(0), name);
    }
    return name;
  }

  /** Lists the supported options, one on each line. */
  public String help() {
    Map<String, String> shortForms = new HashMap<>();
    nameByLetter.forEach((letter, name) -> shortForms.put(name, "-" + letter + ","));
    return nameBySpelling.keySet().stream()
        .filter(supported::containsKey)
        .map(
            name ->
                "  %-3s --%s%s\n"
                    .formatted(
                        shortForms.getOrDefault(name, ""),
                        name,
                        switch (supported.getOrDefault(name, Argument.NONE)) {
                          case NONE -> "";
                          case REQUIRED -> "=VALUE";
                          case OPTIONAL -> "[=VALUE]";
                        }))
        .collect(joining());
  }

  /** Parses words. Each message begins with the location. */
  public SlurmOptions parse(List<String> words, Operands rule, String location) {
    List<SlurmOption> options = new ArrayList<>();
    List<String> operands = new ArrayList<>();
    for (Deque<String> rest = new ArrayDeque<>(words); !rest.isEmpty(); ) {
      String word = rest.remove();
      boolean isOption = word.length() > 1 && word.startsWith("-");
      if (rule != Operands.NONE
          && (word.equals("--") || (!isOption && rule == Operands.END_OPTIONS))) {
        operands.addAll(isOption ? List.of() : List.of(word));
        operands.addAll(rest);
        break;
      } else if (isOption) {
        options.add(option(word, rest, rule, location));
      } else if (rule == Operands.NONE) {
        throw new UsageException(
            location
                + SlurmOption.quote(word)
                + " is not an option; put a value with blanks in quotes");
      } else {
        operands.add(word);
      }
    }
    return new SlurmOptions(options, operands);
  }

  private SlurmOption option(String word, Deque<String> rest, Operands rule, String location) {
    boolean isLong = word.startsWith("--");
    int end = !isLong ? 2 : word.contains("=") ? word.indexOf('=') : word.length();
    String spelling = word.substring(0, end);
    String name =
        isLong ? expand(spelling, location) : nameByLetter.getOrDefault(word.charAt(1), spelling);
    SlurmOption bare = new SlurmOption(name, spelling, Optional.empty(), location);
    Argument argument = supported.get(name);
    if (argument == null) {
      throw bare.refusal(remedy.apply(name));
    }
    String value = end < word.length() ? word.substring(isLong ? end + 1 : end) : null;
    if (argument == Argument.NONE && value != null) {
      if (isLong || value.startsWith("-")) {
        throw bare.refusal("write it with no value");
      }
      rest.addFirst("-" + value); // as in -Ht10
      return bare;
    }
    if (value == null
        && !rest.isEmpty()
        && (argument == Argument.REQUIRED
            || (argument == Argument.OPTIONAL
                && rule == Operands.NONE
                && !rest.element().startsWith("-")))) {
      value = rest.remove();
    }
    if (value == null && argument == Argument.REQUIRED) {
      throw bare.error("needs a value; write --" + name + "=VALUE");
    }
    return new SlurmOption(name, spelling, Optional.ofNullable(value), location);
  }

  private String expand(String spelling, String location) {
    String prefix = spelling.substring(2);
    List<String> matches =
        nameBySpelling.entrySet().stream()
            .filter(known -> !prefix.isEmpty() && known.getKey().startsWith(prefix))
            .map(Map.Entry::getValue)
            .distinct()
            .toList();
    if (matches.isEmpty() || nameBySpelling.containsKey(prefix)) {
      return nameBySpelling.getOrDefault(prefix, prefix);
    }
    if (matches.size() > 1) {
      throw new UsageException(
          location
              + SlurmOption.quote(spelling)
              + " could be --"
              + String.join(" or --", matches)
              + "; write it in full");
    }
    return matches.get(0);
  }
}
