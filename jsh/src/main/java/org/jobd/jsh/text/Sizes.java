package org.jobd.jsh.text;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses amounts of memory, such as {@code 1.5G}, for the command line and for jobd.conf. Every
 * unit is a power of 1,024, however it is spelled, as in Slurm.
 */
public final class Sizes {
  private static final Pattern SIZE =
      Pattern.compile(
          "(?i)([0-9]{1,15}(?:\\.[0-9]{1,6})?) *(?:([KMGTP])(?:i?B?|(?:ilo|ega|iga|era|eta|[ie]bi)bytes?)|B|bytes?)");

  private Sizes() {}

  /**
   * Returns bytes.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public static long parse(String text) {
    Matcher size = SIZE.matcher(text);
    if (!size.matches()) {
      throw new IllegalArgumentException(
          Text.quote(text) + " is not a size; write it with its unit, as 500M or 4G");
    }
    int power =
        size.group(2) == null ? 0 : 1 + "KMGTP".indexOf(size.group(2).toUpperCase(Locale.ROOT));
    return (long) Math.scalb(Double.parseDouble(size.group(1)), 10 * power);
  }
}
