package org.jobd.jsh.status;

import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.Text;

/**
 * A job's id, such as {@code 17@eagle}, or that of some of its tasks, such as {@code 17@eagle_3}.
 *
 * @param number the job's number on its host, or one of the {@link SlurmIds}
 * @param host the submitting host; empty for the local host, and for a Slurm id
 * @param task a task's label, a step's name or a list of array indices; empty for the whole job
 */
public record JobId(long number, String host, String task) {
  private static final Pattern FORM =
      Pattern.compile("([0-9]{1,18})(?:@([^\\s@]{1,500})|_([^\\s@]{1,500}))?");

  public JobId(long number, String host) {
    this(number, host, "");
  }

  /**
   * Reads an id. A host's name may hold an underscore too, so the task begins after the longest
   * listed name, or else at the first underscore.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public static JobId parse(String text, Set<String> listedHosts) {
    Matcher id = FORM.matcher(text);
    if (!id.matches() || text.endsWith("_")) {
      throw new IllegalArgumentException(
          Text.quote(text)
              + " is not a job id; write one as 17 or 17@eagle, and a task as 17@eagle_3");
    }
    long number = Long.parseLong(id.group(1));
    String rest = id.group(2);
    if (rest == null) {
      return new JobId(number, "", id.group(3) == null ? "" : id.group(3));
    }
    int end = rest.length();
    while (!listedHosts.contains(rest.substring(0, end).toLowerCase(Locale.ROOT))
        && rest.lastIndexOf('_', end - 1) > 0) {
      end = rest.lastIndexOf('_', end - 1);
    }
    return new JobId(
        number,
        HostNames.normalize(rest.substring(0, end)),
        rest.substring(Math.min(rest.length(), end + 1)));
  }

  public JobId wholeJob() {
    return task.isEmpty() ? this : new JobId(number, host);
  }

  @Override
  public String toString() {
    return number + (host.isEmpty() ? "" : "@" + host) + (task.isEmpty() ? "" : "_" + task);
  }
}
