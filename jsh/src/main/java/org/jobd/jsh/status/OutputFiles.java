package org.jobd.jsh.status;

import java.util.regex.Pattern;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;

/**
 * The name patterns of a detached job's output files. {@code %j} is the job's id, {@code %a} the
 * task's index and {@code %h} the host; {@code %4a} pads with zeros. {@code %A} and {@code %J} are
 * the ids that Slurm's variables have for the job and for the task.
 *
 * @param directory the job's working directory
 */
public record OutputFiles(Bytes directory, Bytes stdout, Bytes stderr) {
  public static final OutputFiles NONE = new OutputFiles(Bytes.EMPTY, Bytes.EMPTY, Bytes.EMPTY);

  private static final Pattern PLACEHOLDER = Pattern.compile("%([0-9]?)(.?)");

  /** The values of the placeholders for one task. */
  public record Names(String job, String task, String host, String slurmJob, String slurmTask) {}

  /**
   * Returns the pattern, if it can name a file.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public static Bytes check(Bytes pattern) {
    if (pattern.isEmpty() || pattern.latin1().length() > 4000 || pattern.latin1().endsWith("/")) {
      throw new IllegalArgumentException(
          Text.quote(pattern.toString()) + " cannot name a file; give a file's name");
    }
    expand(pattern, new Names("", "", "", "", ""));
    return pattern;
  }

  /** Returns whether the pattern has a placeholder with this letter. */
  public static boolean uses(Bytes pattern, char letter) {
    return PLACEHOLDER
        .matcher(pattern.latin1())
        .results()
        .anyMatch(placeholder -> placeholder.group(2).indexOf(letter) == 0);
  }

  public static Bytes expand(Bytes pattern, Names names) {
    return new Bytes(
        PLACEHOLDER
            .matcher(pattern.latin1())
            .replaceAll(
                placeholder -> {
                  String value =
                      switch (placeholder.group(2)) {
                        case "j" -> names.job;
                        case "a" -> names.task;
                        case "h" -> names.host;
                        case "A" -> names.slurmJob;
                        case "J" -> names.slurmTask;
                        case "%" -> "%";
                        default ->
                            throw new IllegalArgumentException(
                                Text.quote(placeholder.group())
                                    + " means nothing in a file's name; use %j, %a, %h or %%");
                      };
                  int width =
                      placeholder.group(1).isEmpty() ? 0 : Integer.parseInt(placeholder.group(1));
                  return "0".repeat(Math.max(0, width - value.length())) + value;
                }));
  }
}
