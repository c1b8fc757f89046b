package org.jobd.jsh.status;

import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.Text;

/**
 * A job's id, such as {@code 17@eagle}.
 *
 * @param host the submitting host; empty for the local host
 */
public record JobId(long number, String host) {
  /**
   * Reads an id, with or without its host.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public static JobId parse(String text) {
    int at = text.indexOf('@');
    String digits = at < 0 ? text : text.substring(0, at);
    if (digits.isEmpty()
        || digits.length() > 18
        || !digits.chars().allMatch(c -> c >= '0' && c <= '9')) {
      throw new IllegalArgumentException(
          Text.quote(text) + " is not a job id; write one as 17 or 17@eagle");
    }
    return new JobId(
        Long.parseLong(digits), at < 0 ? "" : HostNames.normalize(text.substring(at + 1)));
  }

  @Override
  public String toString() {
    return host.isEmpty() ? Long.toString(number) : number + "@" + host;
  }
}
