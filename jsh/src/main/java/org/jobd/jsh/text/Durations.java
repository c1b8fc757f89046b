package org.jobd.jsh.text;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses and formats lengths of time, such as {@code 1h30m}. */
public final class Durations {
  private static final Pattern UNITS =
      Pattern.compile(
          "(?:([0-9]{1,5})d)?(?:([0-9]{1,6})h)?(?:([0-9]{1,7})m(?:in)?)?(?:([0-9]{1,10})s)?(?:([0-9]{1,9})ms)?");
  private static final Pattern CLOCK =
      Pattern.compile("(?:([0-9]{1,5})-)?([0-9]{1,6}):([0-9]{2}):([0-9]{2})()");
  private static final long[] MILLIS = {86_400_000, 3_600_000, 60_000, 1000, 1};

  private static final List<String> SUFFIXES = List.of("d", "h", "m", "s", "ms");

  private Durations() {}

  /** Returns milliseconds. A bare number is refused, since tools differ on what it means. */
  public static long parse(String text) {
    Matcher parts = (text.contains(":") ? CLOCK : UNITS).matcher(text);
    long millis = 0;
    for (int i = 0; i < MILLIS.length && parts.matches(); i++) {
      String part = parts.group(i + 1);
      millis += part == null || part.isEmpty() ? 0 : Long.parseLong(part) * MILLIS[i];
    }
    if (millis == 0) {
      throw new IllegalArgumentException(
          Text.quote(text) + " is not a time; write it with units, as 90s, 10m, 1h30m or 2d");
    }
    return millis;
  }

  public static String format(long millis) {
    long seconds = millis / 1000;
    if (millis < 1000) {
      return millis + "ms";
    }
    if (seconds < 60) {
      return String.format(Locale.ROOT, "%.1fs", Math.floor(millis / 100.0) / 10);
    }
    return seconds < 3600
        ? String.format(Locale.ROOT, "%dm%02ds", seconds / 60, seconds % 60)
        : String.format(Locale.ROOT, "%dh%02dm", seconds / 3600, seconds / 60 % 60);
  }

  /** Formats a duration without rounding, so that {@link #parse} can read it back. */
  public static String formatExact(long millis) {
    StringBuilder text = new StringBuilder();
    long left = millis;
    for (int i = 0; i < MILLIS.length; left %= MILLIS[i++]) {
      text.append(left < MILLIS[i] ? "" : left / MILLIS[i] + SUFFIXES.get(i));
    }
    return text.toString();
  }
}
