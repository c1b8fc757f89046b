package org.jobd.jsh.resource;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;

/**
 * A test of a host's label or metric, such as {@code gpus>=1}.
 *
 * @param operator empty if the host need only have the key
 */
public record Requirement(String key, String operator, String value) {
  public static final int MAX_PER_JOB = 32;
  public static final Pattern KEY = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}");
  public static final Pattern VALUE = Pattern.compile("[A-Za-z0-9_.:/@+-]{1,64}");
  public static final Pattern NUMBER =
      Pattern.compile("[-+]?([0-9]{1,30}(\\.[0-9]{0,30})?|\\.[0-9]{1,30})([eE][-+]?[0-9]{1,2})?");
  private static final Pattern SYNTAX =
      Pattern.compile(" *(" + KEY + ") *(?:(==?|!=|[<>]=?) *(" + VALUE + ") *)?");

  /**
   * Parses a comma-separated list of requirements.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public static List<Requirement> parse(String text) {
    List<Requirement> all =
        Stream.of(text.split(",", -1)).map(Requirement::parseOne).distinct().toList();
    if (all.size() > MAX_PER_JOB) {
      throw new IllegalArgumentException(
          "that is over the limit of " + MAX_PER_JOB + " requirements; use fewer");
    }
    return all;
  }

  private static Requirement parseOne(String text) {
    Matcher parts = SYNTAX.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          Text.quote(text)
              + " is not a requirement; write it as os=debian12 or, in quotes, 'gpus>=1'");
    }
    if (parts.group(2) == null) {
      return new Requirement(parts.group(1), "", "");
    }
    if (parts.group(2).matches("[<>]=?") && !NUMBER.matcher(parts.group(3)).matches()) {
      throw new IllegalArgumentException(
          Text.quote(text) + " compares with what is not a number; use = or != for words");
    }
    return new Requirement(parts.group(1), parts.group(2).replace("==", "="), parts.group(3));
  }

  /** Formats requirements so that {@link #parse} can read them back. */
  public static String join(List<Requirement> all) {
    return all.stream().map(Requirement::toString).collect(joining(","));
  }

  /** Tests a host's value: null if the host has no such key, and empty while it is unknown. */
  public boolean isMetBy(@Nullable String actual) {
    if (actual == null || actual.isEmpty()) {
      return actual == null && operator.equals("!=");
    }
    boolean numbers = NUMBER.matcher(actual).matches() && NUMBER.matcher(value).matches();
    double difference =
        numbers ? Double.parseDouble(actual) - Double.parseDouble(value) : Double.NaN;
    return switch (operator) {
      case "=" -> difference == 0 || actual.equals(value);
      case "!=" -> difference != 0 && !actual.equals(value);
      case "<" -> difference < 0;
      case "<=" -> difference <= 0;
      case ">" -> difference > 0;
      case ">=" -> difference >= 0;
      default -> true;
    };
  }

  @Override
  public String toString() {
    return key + operator + value;
  }
}
