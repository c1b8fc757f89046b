package org.jobd.jsh.slurm;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Slurm's patterns for the names of files, such as {@code slurm-%j.out}. */
public final class FilePatterns {
  /** What {@code %a} gives in a job that is no array. */
  public static final String NO_INDEX = "4294967294";

  private static final Pattern FIELD = Pattern.compile("%([0-9]*)(.?)");

  /** Gives the text for one field. */
  public interface Fields {
    /** The width is a single digit, and 0 if none was given. */
    String expand(char letter, int width);
  }

  private FilePatterns() {}

  /** Expands the pattern that is an option's value. A literal % is the field {@code %}. */
  public static String expand(SlurmOption option, Fields fields) {
    String pattern = option.value().equals("none") ? "/dev/null" : option.value();
    if (pattern.contains("\\")) {
      // In Slurm a backslash anywhere makes every % an ordinary character.
      return pattern.replaceAll("\\\\(.?)", "$1").replace("%", fields.expand('%', 0));
    }
    return FIELD
        .matcher(pattern)
        .replaceAll(
            field -> {
              String width = field.group(1).replaceFirst("^0+", "");
              if (width.length() > 1) {
                throw option.refusal("pad to 9 digits at most");
              }
              if (!field.group(2).matches("[AaJjNnstux%]")) {
                throw option.refusal("in a file's name use %A, %a, %j, %N, %u, %x or %%");
              }
              return Matcher.quoteReplacement(
                  fields.expand(
                      field.group(2).charAt(0), width.isEmpty() ? 0 : Integer.parseInt(width)));
            });
  }

  public static boolean uses(SlurmOption option, String letters) {
    return !option.value().contains("\\")
        && FIELD
            .matcher(option.value())
            .results()
            .anyMatch(field -> !field.group(2).isEmpty() && letters.contains(field.group(2)));
  }

  public static String pad(String number, int width) {
    return "0".repeat(Math.max(0, width - number.length())) + number;
  }
}
