package org.jobd.daemon.config;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigUtil;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueType;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jobd.jsh.text.Sizes;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;

/** One block of jobd.conf, with typed getters that report each error with its file and line. */
record Section(Path file, String prefix, ConfigObject object) {
  /** Returns this section, or throws if it has a key that is not among the known keys. */
  Section allowing(String... known) throws SetupException {
    for (String key : keys()) {
      if (!Arrays.asList(known).contains(key)) {
        throw error(
            key,
            "unknown key "
                + Text.quote(prefix + key)
                + "; the keys here are "
                + String.join(", ", known));
      }
    }
    return this;
  }

  /** Returns the keys in the file's order. */
  List<String> keys() {
    return object.keySet().stream()
        .sorted(Comparator.comparingInt(this::line).thenComparing(key -> key))
        .toList();
  }

  Optional<Section> section(String key) throws SetupException {
    return value(
        key,
        "a { } block",
        path -> new Section(file, prefix + key + ".", object.toConfig().getObject(path)));
  }

  /** The parser may throw IllegalArgumentException, with a message for the user. */
  <T> Optional<T> text(String key, Function<String, T> parser) throws SetupException {
    return value(key, "a string", path -> parser.apply(object.toConfig().getString(path)));
  }

  /** Returns an empty list if the key is not there. */
  <T> List<T> list(String key, Function<String, T> parser) throws SetupException {
    return value(
            key,
            "a list of strings, such as [\"a\", \"b\"]",
            path -> {
              List<String> items = object.toConfig().getStringList(path);
              return items.stream().anyMatch(item -> item.contains("\0"))
                  ? null
                  : items.stream().map(parser).toList();
            })
        .orElse(List.of());
  }

  Optional<Integer> number(String key, int min, int max) throws SetupException {
    return value(
        key,
        "a whole number from " + min + " to " + max,
        path -> {
          double number = object.toConfig().getDouble(path);
          return number == Math.rint(number) && number >= min && number <= max
              ? Integer.valueOf((int) number)
              : null;
        });
  }

  Optional<Double> decimal(String key, double min, int max) throws SetupException {
    return value(
        key,
        "a number from " + min + " to " + max,
        path -> {
          double number = object.toConfig().getDouble(path);
          return number >= min && number <= max ? Double.valueOf(number) : null;
        });
  }

  Optional<Boolean> flag(String key) throws SetupException {
    return value(key, "true or false", path -> object.toConfig().getBoolean(path));
  }

  Optional<Long> size(String key) throws SetupException {
    return value(
        key,
        "a size with its unit, such as 500M or 4G",
        path -> {
          String text = object.toConfig().getString(path).strip();
          boolean isNumber = requireNonNull(object.get(key)).valueType() == ConfigValueType.NUMBER;
          try {
            // A number with no unit is most often a mistake, unless it is 0 or in quotes.
            return Sizes.parse(text.matches(isNumber ? "0" : "[0-9]+") ? text + "B" : text);
          } catch (IllegalArgumentException e) {
            return null;
          }
        });
  }

  Optional<Long> millis(String key, int minSeconds, int maxSeconds) throws SetupException {
    return value(
        key,
        "a time with its unit, from " + minSeconds + "s to " + maxSeconds + "s",
        path -> {
          long millis = object.toConfig().getDuration(path, TimeUnit.MILLISECONDS);
          return millis >= minSeconds * 1000L && millis <= maxSeconds * 1000L
              ? Long.valueOf(millis)
              : null;
        });
  }

  SetupException error(String key, String cause) {
    return new SetupException(file, line(key), cause);
  }

  /** The reader returns null, or throws, if the value is not what was expected. */
  private <T> Optional<T> value(String key, String expected, Function<String, @Nullable T> reader)
      throws SetupException {
    ConfigValue value = object.get(key);
    if (value == null) {
      return Optional.empty();
    }
    T read;
    try {
      read = reader.apply(ConfigUtil.joinPath(key));
    } catch (ConfigException e) {
      read = null;
    } catch (IllegalArgumentException e) {
      throw error(key, prefix + key + ": " + e.getMessage());
    }
    if (read == null) {
      throw error(
          key,
          prefix
              + key
              + " must be "
              + expected
              + ", not "
              + Text.quote(String.valueOf(value.unwrapped())));
    }
    return Optional.of(read);
  }

  private int line(String key) {
    return Math.max(1, requireNonNull(object.get(key)).origin().lineNumber());
  }
}
