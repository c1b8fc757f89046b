package org.jobd.jsh.text;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;

/** Parses points in time, in this host's time zone. */
public final class Times {
  private Times() {}

  /**
   * Reads a past time, as a date, a date and a time, or how long ago it was.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public static long parsePast(String text, long nowMillis) {
    try {
      if (!text.matches("[0-9]{4}-[0-9]{2}-[0-9]{2}.*")) {
        return nowMillis - Durations.parse(text);
      }
      String full =
          text.length() == "2000-01-01".length() ? text + "T00:00" : text.replace(' ', 'T');
      return Instant.from(
              DateTimeFormatter.ISO_DATE_TIME.withZone(ZoneId.systemDefault()).parse(full))
          .toEpochMilli();
    } catch (IllegalArgumentException | DateTimeException e) {
      throw new IllegalArgumentException(
          Text.quote(text)
              + " is not a time; write how long ago, as 12h or 7d, or a date, as 2030-01-31 or 2030-01-31T08:00",
          e);
    }
  }
}
