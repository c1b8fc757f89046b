package org.jobd.jsh.job;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobd.jsh.text.Text;

/**
 * The indices of an array job, such as {@code 1-100:2%5} or {@code 1,4,10-12}.
 *
 * @param maxRunning how many tasks may run at once
 */
public record ArraySpec(List<Range> ranges, int maxRunning) {
  public static final int MAX_TASKS = 100_000;
  public static final ArraySpec NONE = new ArraySpec(List.of(), MAX_TASKS);

  private static final int MAX_RANGES = 1000;
  private static final Pattern RANGE =
      Pattern.compile("([0-9]{1,9})(?:-([0-9]{1,9})(?::([0-9]{1,9}))?)?");

  /** A range of indices that includes both ends. */
  public record Range(int first, int last, int step) {
    public int count() {
      return (last - first) / step + 1;
    }
  }

  /**
   * Reads the value of {@code --array}.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public static ArraySpec parse(String text) {
    String[] parts = text.split("%", -1);
    if (parts.length > 2 || (parts.length == 2 && !parts[1].matches("0*[1-9][0-9]{0,8}"))) {
      throw bad(text, "a limit of 1 or more must follow the %");
    }
    List<Range> ranges =
        Stream.of(parts[0].split(",", -1)).map(range -> range(text, range)).toList();
    if (ranges.size() > MAX_RANGES || ranges.stream().mapToLong(Range::count).sum() > MAX_TASKS) {
      throw new IllegalArgumentException(
          Text.quote(text)
              + " is over the limit of 100,000 tasks in 1,000 ranges; submit several arrays");
    }
    ArraySpec array =
        new ArraySpec(ranges, parts.length == 2 ? Integer.parseInt(parts[1]) : MAX_TASKS);
    if (ranges.size() > 1 && array.indices().distinct().count() < array.count()) {
      throw bad(text, "it names an index twice");
    }
    return array;
  }

  private static Range range(String whole, String text) {
    Matcher range = RANGE.matcher(text);
    if (!range.matches()) {
      throw bad(whole, "indices are whole numbers from 0 to 999999999");
    }
    int first = Integer.parseInt(range.group(1));
    int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
    int step = range.group(3) == null ? 1 : Integer.parseInt(range.group(3));
    if (last < first || step == 0) {
      throw bad(whole, "it does not run forwards");
    }
    return new Range(first, last, step);
  }

  private static IllegalArgumentException bad(String text, String why) {
    return new IllegalArgumentException(
        Text.quote(text) + " is not an array: " + why + "; write it as 1-100[:STEP][%LIMIT]");
  }

  public boolean isArray() {
    return !ranges.isEmpty();
  }

  public int count() {
    return ranges.stream().mapToInt(Range::count).sum();
  }

  /** Returns the indices in the order of the tasks. */
  public IntStream indices() {
    return ranges.stream()
        .flatMapToInt(
            range -> IntStream.range(0, range.count()).map(n -> range.first + n * range.step));
  }

  public int index(int ordinal) {
    int left = ordinal;
    for (Range range : ranges) {
      if (left < range.count()) {
        return range.first + left * range.step;
      }
      left -= range.count();
    }
    throw new IndexOutOfBoundsException(ordinal);
  }

  /** Returns the position of the task that has this index, if there is one. */
  public OptionalInt ordinalOf(int index) {
    int before = 0;
    for (Range range : ranges) {
      if (index >= range.first && index <= range.last && (index - range.first) % range.step == 0) {
        return OptionalInt.of(before + (index - range.first) / range.step);
      }
      before += range.count();
    }
    return OptionalInt.empty();
  }

  /** Returns text that {@link #parse} can read back; empty if this is not an array. */
  @Override
  public String toString() {
    return isArray()
        ? ranges.stream()
            .map(range -> range.first + "-" + range.last + ":" + range.step)
            .collect(joining(",", "", "%" + maxRunning))
        : "";
  }
}
