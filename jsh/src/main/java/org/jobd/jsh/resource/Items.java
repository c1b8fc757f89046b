package org.jobd.jsh.resource;

import static java.util.stream.Collectors.joining;

import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobd.jsh.text.Text;

/** Counts of the items of named resources, such as GPUs, written as {@code gpu=2,licence=1}. */
public final class Items {
  public static final int MAX_RESOURCES = 16;
  public static final int MAX_ITEMS = 1024;

  private static final Pattern COUNT =
      Pattern.compile("(" + Requirement.KEY.pattern() + ")=([0-9]{1,4})");

  private Items() {}

  /**
   * A later count replaces an earlier one, and 0 asks for none.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public static Map<String, Integer> parse(String text) {
    Map<String, Integer> counts = new TreeMap<>();
    for (String part : text.isEmpty() ? new String[0] : text.split(",", -1)) {
      Matcher count = COUNT.matcher(part);
      if (!count.matches()) {
        throw new IllegalArgumentException(
            Text.quote(part) + " is not a number of items; write it as gpu=1");
      }
      counts.put(count.group(1), Integer.parseInt(count.group(2)));
    }
    counts.values().removeIf(count -> count == 0);
    if (counts.size() > MAX_RESOURCES) {
      throw new IllegalArgumentException(
          "that is over the limit of " + MAX_RESOURCES + " resources; name fewer");
    }
    return counts;
  }

  public static String join(Map<String, Integer> counts) {
    return new TreeMap<>(counts).entrySet().stream().map(Object::toString).collect(joining(","));
  }
}
