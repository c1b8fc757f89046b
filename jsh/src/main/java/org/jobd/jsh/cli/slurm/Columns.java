package org.jobd.jsh.cli.slurm;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.slurm.SlurmOption;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.slurm.SlurmTimes;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;

/**
 * The fields that squeue or sinfo can show of each row, and the format strings that lay them out.
 */
final class Columns<R> {
  private static final Pattern SHORT_FIELD =
      Pattern.compile("%(\\.?)([0-9]{0,4})(.?)([^%]*)", Pattern.DOTALL);
  private static final Pattern LONG_FIELD =
      Pattern.compile("([^:]*)(?::(\\.?)([0-9]{0,4})(.*))?", Pattern.DOTALL);
  private static final int DEFAULT_LONG_WIDTH = 20;
  private static final int MAX_COLUMNS = 100;
  private static final int MAX_CHARACTERS = 16 << 20;

  record Field<R>(String heading, Function<R, Object> value) {
    String of(R row) {
      return Text.printable(value.apply(row).toString());
    }
  }

  /**
   * A field in its place.
   *
   * @param width 0 for as wide as each value; otherwise longer values are cut
   */
  record Column<R>(Field<R> field, int width, boolean alignRight, String suffix) {
    String fit(String value) {
      int length = value.codePointCount(0, value.length());
      if (width == 0 || length >= width) {
        return (width == 0 ? value : value.substring(0, value.offsetByCodePoints(0, width)))
            + suffix;
      }
      return (alignRight ? " ".repeat(width - length) + value : value + " ".repeat(width - length))
          + suffix;
    }
  }

  private final Map<String, Field<R>> byLetter = new TreeMap<>();
  private final Map<String, Field<R>> byName = new TreeMap<>();

  /**
   * The keys are the field's letter in {@code -o}, and its names in {@code -O}, with blanks between
   * them.
   */
  Columns<R> add(String keys, String heading, Function<R, Object> value) {
    Stream.of(keys.split(" "))
        .forEach(
            key -> (key.length() == 1 ? byLetter : byName).put(key, new Field<>(heading, value)));
    return this;
  }

  Field<R> field(String letter) {
    Field<R> field = byLetter.get(letter);
    if (field == null) {
      throw new UsageException(
          "Invalid format specification: "
              + SlurmOption.quote(letter)
              + "; the letters here are "
              + String.join("", byLetter.keySet()));
    }
    return field;
  }

  /** Reads the value of {@code -o}, such as {@code %.18i %j}. */
  List<Column<R>> parse(String format) {
    String text = new Bytes(format).toString();
    Field<R> nothing = new Field<>("", row -> "");
    List<Column<R>> columns =
        new ArrayList<>(List.of(new Column<>(nothing, 0, false, text.split("%", 2)[0])));
    SHORT_FIELD
        .matcher(text)
        .results()
        .limit(MAX_COLUMNS)
        .forEach(
            part ->
                columns.add(
                    part.group(3).equals("%")
                        ? new Column<>(nothing, 0, false, "%" + part.group(4))
                        : new Column<>(
                            field(part.group(3)),
                            Integer.parseInt("0" + part.group(2)),
                            !part.group(1).isEmpty(),
                            part.group(4))));
    return columns;
  }

  /** Reads the value of {@code -O}, such as {@code JobID:.18,Name}. */
  List<Column<R>> parseLong(String format) {
    List<Column<R>> columns = new ArrayList<>();
    for (String item :
        Stream.of(new Bytes(format).toString().split(",")).limit(MAX_COLUMNS).toList()) {
      Matcher part = LONG_FIELD.matcher(item);
      Field<R> field =
          part.matches() ? byName.get(part.group(1).strip().toLowerCase(Locale.ROOT)) : null;
      if (field == null) {
        throw new UsageException(
            "Invalid format specification: "
                + Text.quote(item)
                + "; the names here are "
                + String.join(",", byName.keySet()));
      }
      columns.add(
          part.group(2) == null
              ? new Column<>(field, DEFAULT_LONG_WIDTH, false, "")
              : new Column<>(
                  field,
                  Integer.parseInt("0" + part.group(3)),
                  !part.group(2).isEmpty(),
                  part.group(4)));
    }
    return columns;
  }

  /**
   * Returns the columns that a call asks for with its options or variables, which begin with the
   * command's name.
   */
  List<Column<R>> chosenBy(SlurmCall call, String defaultFormat) {
    String variable = call.name().toUpperCase(Locale.ROOT) + "_FORMAT";
    return call.options()
        .last("format", "Format")
        .map(
            option ->
                option.name().equals("format") ? parse(option.value()) : parseLong(option.value()))
        .or(() -> call.valueOr("format", variable).map(this::parse))
        .or(() -> call.valueOr("Format", variable + "2").map(this::parseLong))
        .orElseGet(() -> parse(defaultFormat));
  }

  /**
   * Returns the order that {@code --sort} asks for: letters of fields, each with a - to reverse it.
   * Shorter numbers come first.
   */
  Comparator<R> order(SlurmOptions options) {
    Comparator<R> order = Comparator.comparingInt(row -> 0);
    for (String key :
        options.last("sort").stream()
            .flatMap(sort -> sort.items().stream())
            .limit(MAX_COLUMNS)
            .toList()) {
      Field<R> field = field(key.replaceFirst("^[-+]", ""));
      Comparator<R> next =
          Comparator.comparing(
              field::of,
              Comparator.<String>comparingInt(
                      text ->
                          text.chars().allMatch(c -> c >= '0' && c <= ':')
                              ? text.length()
                              : Integer.MAX_VALUE)
                  .thenComparing(text -> text));
      order = order.thenComparing(key.startsWith("-") ? next.reversed() : next);
    }
    return order;
  }

  static <R> String render(List<Column<R>> columns, List<R> rows, SlurmOptions options) {
    StringBuilder text = new StringBuilder();
    if (!options.has("noheader")) {
      text.append(options.has("long") ? SlurmTimes.heading(System.currentTimeMillis()) : "");
      columns.forEach(column -> text.append(column.fit(column.field.heading)));
      text.append('\n');
    }
    for (R row : rows) {
      columns.forEach(column -> text.append(column.fit(column.field.of(row))));
      requireRoom(text.append('\n'));
    }
    return text.toString();
  }

  /** Keeps a listing from filling the daemon's memory. */
  static void requireRoom(StringBuilder listing) {
    if (listing.length() > MAX_CHARACTERS) {
      throw new UsageException(
          "the listing is over the limit of 16 MiB; ask for fewer jobs or fields");
    }
  }
}
