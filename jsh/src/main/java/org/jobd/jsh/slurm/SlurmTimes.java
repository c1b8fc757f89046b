package org.jobd.jsh.slurm;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobd.jsh.usage.UsageException;

/** Slurm's ways of writing lengths of time, and points in time. */
public final class SlurmTimes {
  private static final Pattern LENGTH =
      Pattern.compile("(?:([0-9]{1,4})-)?([0-9]{1,7})(?::([0-9]{1,7}))?(?::([0-9]{1,7}))?");
  private static final Pattern FROM_NOW =
      Pattern.compile("now(?:([-+][0-9]{1,7}) ?(second|minute|hour|day|week)?s?)?");
  private static final Pattern DATE_AND_TIME =
      Pattern.compile(
          "(?:([0-9]{4}-[0-9]{2}-[0-9]{2})|(today|tomorrow))?[-t ]?(?:([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}))? ?([ap]m)?)?");
  private static final Map<String, Long> SECONDS =
      Map.of("second", 1L, "minute", 60L, "hour", 3600L, "day", 86_400L, "week", 604_800L);
  private static final Map<String, String> NAMED_HOURS =
      Map.of(
          "midnight",
          "0:00",
          "elevenses",
          "11:00",
          "noon",
          "12:00",
          "fika",
          "15:00",
          "teatime",
          "16:00");
  private static final DateTimeFormatter POINT =
      DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss", Locale.ROOT)
          .withZone(ZoneId.systemDefault());
  private static final DateTimeFormatter HEADING =
      DateTimeFormatter.ofPattern("EEE MMM dd HH:mm:ss yyyy", Locale.US)
          .withZone(ZoneId.systemDefault());

  private SlurmTimes() {}

  /** Parses M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. Zero means no limit. */
  public static long limitSeconds(SlurmOption option) {
    if (option.value().matches("(?i)unlimited|infinite|-1")) {
      return 0;
    }
    Matcher parts = LENGTH.matcher(option.value());
    if (!parts.matches()) {
      throw option.error("is not a time to Slurm; write minutes, or [DAYS-]HOURS:MINUTES:SECONDS");
    }
    long seconds = parts.group(1) == null ? 0 : 86_400 * Long.parseLong(parts.group(1));
    long unit = parts.group(1) != null || parts.group(4) != null ? 3600 : 60;
    for (int group = 2; group <= 4 && parts.group(group) != null; group++, unit /= 60) {
      seconds += unit * Long.parseLong(parts.group(group));
    }
    return seconds;
  }

  /** Slurm's time limits are whole minutes. */
  public static long roundUpToMinutes(long seconds) {
    return (seconds + 59) / 60 * 60;
  }

  /** Parses a point in time. A time of day alone is its next occurrence. */
  public static long future(SlurmOption option, long nowMillis) {
    return point(option, nowMillis, 1);
  }

  /** Parses a point in time. A time of day alone is today's. */
  public static long past(SlurmOption option, long nowMillis) {
    return point(option, nowMillis, 0);
  }

  private static long point(SlurmOption option, long nowMillis, int daysIfPassed) {
    String lower = option.value().toLowerCase(Locale.ROOT);
    Matcher fromNow = FROM_NOW.matcher(lower);
    if (fromNow.matches()) {
      return nowMillis
          + (fromNow.group(1) == null
              ? 0
              : 1000
                  * Long.parseLong(fromNow.group(1))
                  * SECONDS.getOrDefault(String.valueOf(fromNow.group(2)), 1L));
    }
    Matcher parts = DATE_AND_TIME.matcher(NAMED_HOURS.getOrDefault(lower, lower));
    ZonedDateTime now = Instant.ofEpochMilli(nowMillis).atZone(ZoneId.systemDefault());
    UsageException invalid =
        option.error("is not a point in time; write now+1hour, 16:00 or 2030-01-31T16:00");
    if (lower.isEmpty() || !parts.matches()) {
      throw invalid;
    }
    try {
      LocalDate date =
          parts.group(1) != null
              ? LocalDate.parse(parts.group(1))
              : now.toLocalDate().plusDays("tomorrow".equals(parts.group(2)) ? 1 : 0);
      ZonedDateTime point = date.atTime(timeOfDay(parts)).atZone(now.getZone());
      boolean hasDate = parts.group(1) != null || parts.group(2) != null;
      return point
          .plusDays(!hasDate && point.isBefore(now) ? daysIfPassed : 0)
          .toInstant()
          .toEpochMilli();
    } catch (DateTimeException e) {
      throw invalid;
    }
  }

  private static LocalTime timeOfDay(Matcher parts) {
    if (parts.group(3) == null) {
      return LocalTime.MIDNIGHT;
    }
    int hour = Integer.parseInt(parts.group(3));
    return LocalTime.of(
        parts.group(6) == null ? hour : hour % 12 + (parts.group(6).equals("pm") ? 12 : 0),
        Integer.parseInt(parts.group(4)),
        parts.group(5) == null ? 0 : Integer.parseInt(parts.group(5)));
  }

  public static String formatPoint(long millis) {
    return POINT.format(Instant.ofEpochMilli(millis));
  }

  /** Returns the line that a long listing begins with. */
  public static String heading(long millis) {
    return HEADING.format(Instant.ofEpochMilli(millis)) + "\n";
  }

  /** Formats a length as {@code 00:02:03} or {@code 1-00:02:03}. */
  public static String formatLength(long millis) {
    long seconds = millis / 1000;
    return (seconds >= 86_400 ? seconds / 86_400 + "-" : "")
        + twoDigits(seconds / 3600 % 24)
        + ":"
        + twoDigits(seconds / 60 % 60)
        + ":"
        + twoDigits(seconds % 60);
  }

  private static String twoDigits(long number) {
    return (number < 10 ? "0" : "") + number;
  }

  /** Formats a length as squeue does: {@code 2:03}, {@code 1:02:03} or {@code 1-00:02:03}. */
  public static String formatShortLength(long millis) {
    String full = formatLength(millis);
    String rest = full.startsWith("00:") ? full.substring("00:".length()) : full;
    return rest.startsWith("0") ? rest.substring(1) : rest;
  }
}
