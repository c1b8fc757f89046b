package org.jobd.jsh.text;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Host names, and patterns such as {@code n[01-20]} or {@code a,b,rack[1-2]n[1,3-5]}. */
public final class HostNames {
  public static final int MAX_HOSTS = 10_000;

  private static final int MAX_LENGTH = 253;
  private static final Pattern NAME = Pattern.compile("[a-z0-9_:][a-z0-9_.:-]*");
  private static final Pattern NUMBERED = Pattern.compile("(.*?)([0-9]{1,8})");
  private static final Pattern FOLDED =
      Pattern.compile("([^\\[]*?)\\[?((?<=\\[)[0-9-]+|[0-9]{1,8})]?");
  private static final Pattern SPAN = Pattern.compile("([0-9]{1,9})(?:-([0-9]{1,9}))?");

  private HostNames() {}

  /**
   * Returns the name in lower case.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public static String normalize(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    if (lower.length() > MAX_LENGTH || !NAME.matcher(lower).matches()) {
      throw new IllegalArgumentException(
          Text.quote(name) + " is not a host name; use letters, digits, '.', '-' and '_'");
    }
    return lower;
  }

  /**
   * Returns the names that a pattern stands for, in order and in lower case.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public static List<String> expand(String pattern) {
    List<String> names = new ArrayList<>();
    int start = 0;
    boolean inRange = false;
    for (int i = 0; i <= pattern.length(); i++) {
      if (i == pattern.length() || (pattern.charAt(i) == ',' && !inRange)) {
        names.addAll(expandOne(pattern.substring(start, i)));
        checkHostCount(names.size(), pattern);
        start = i + 1;
      } else if (pattern.charAt(i) == '[' || pattern.charAt(i) == ']') {
        inRange = pattern.charAt(i) == '[';
      }
    }
    return names;
  }

  /** Returns a pattern that stands for the names, in their order: {@code a,n[01-20]}. */
  public static String fold(Collection<String> names) {
    List<String> all = List.copyOf(names);
    StringJoiner pattern = new StringJoiner(",");
    for (int first = 0, last; first < all.size(); first = last + 1) {
      Matcher numbered = NUMBERED.matcher(all.get(first));
      last = first;
      while (numbered.matches()
          && last + 1 < all.size()
          && all.get(last + 1)
              .equals(
                  numbered.group(1)
                      + pad(
                          Integer.parseInt(numbered.group(2)) + last + 1 - first,
                          numbered.group(2)))) {
        last++;
      }
      pattern.add(
          last == first
              ? all.get(first)
              : numbered.group(1)
                  + "["
                  + numbered.group(2)
                  + "-"
                  + all.get(last).substring(numbered.end(1))
                  + "]");
    }
    return pattern.toString();
  }

  /**
   * Like {@link #fold}, with one pair of brackets for neighbours of one prefix: {@code n[1-3,7]}.
   */
  public static String foldByPrefix(Collection<String> names) {
    List<String> items = new ArrayList<>();
    String prefix = null;
    String spans = "";
    for (String item : fold(names).split(",", -1)) {
      Matcher folded = FOLDED.matcher(item);
      if (!folded.matches()) {
        prefix = null;
        items.add(item);
      } else if (folded.group(1).equals(prefix)) {
        spans += "," + folded.group(2);
        items.set(items.size() - 1, prefix + "[" + spans + "]");
      } else {
        prefix = folded.group(1);
        spans = folded.group(2);
        items.add(item);
      }
    }
    return String.join(",", items);
  }

  private static String pad(int number, String widthOf) {
    String digits = Integer.toString(number);
    return "0".repeat(Math.max(0, widthOf.length() - digits.length())) + digits;
  }

  private static List<String> expandOne(String pattern) {
    List<String> stems = List.of("");
    int done = 0;
    for (int open; (open = pattern.indexOf('[', done)) >= 0; ) {
      int close = pattern.indexOf(']', open);
      if (close < 0) {
        throw badRange(pattern, "it has no closing ]");
      }
      String between = pattern.substring(done, open);
      List<String> numbers = numbers(pattern, pattern.substring(open + 1, close));
      checkHostCount((long) stems.size() * numbers.size(), pattern);
      stems =
          stems.stream()
              .flatMap(stem -> numbers.stream().map(n -> normalize(stem + between + n)))
              .toList();
      done = close + 1;
    }
    String tail = pattern.substring(done);
    return stems.stream().map(stem -> normalize(stem + tail)).toList();
  }

  private static List<String> numbers(String pattern, String spans) {
    List<String> numbers = new ArrayList<>();
    for (String text : spans.split(",", -1)) {
      Matcher span = SPAN.matcher(text);
      if (!span.matches()) {
        throw badRange(pattern, "only numbers may stand between [ and ]");
      }
      String from = span.group(1);
      int first = Integer.parseInt(from);
      int last = span.group(2) == null ? first : Integer.parseInt(span.group(2));
      if (last < first) {
        throw badRange(pattern, "it runs backwards");
      }
      checkHostCount(numbers.size() + (last - first + 1L), pattern);
      for (int n = first; n <= last; n++) {
        numbers.add(pad(n, from));
      }
    }
    return numbers;
  }

  private static void checkHostCount(long count, String pattern) {
    if (count > MAX_HOSTS) {
      throw new IllegalArgumentException(
          Text.quote(pattern) + " is over the limit of 10,000 hosts; use a smaller range");
    }
  }

  private static IllegalArgumentException badRange(String pattern, String why) {
    return new IllegalArgumentException(
        Text.quote(pattern) + " is not a range: " + why + "; write it as node[01-20]");
  }
}
