package org.jobd.daemon.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.jobd.jsh.query.Search;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Text;

/**
 * The query string of a request for data. An empty value counts as none. The methods throw
 * IllegalArgumentException, with a message for the user.
 */
final class Parameters {
  private static final int MAX_VALUE_LENGTH = 500;

  private final Map<String, String> values = new HashMap<>();

  Parameters(URI uri) {
    for (String pair : Optional.ofNullable(uri.getRawQuery()).orElse("").split("&", -1)) {
      String[] parts = pair.split("=", 2);
      values.put(parts[0], parts.length == 2 ? URLDecoder.decode(parts[1], UTF_8) : "");
    }
  }

  String text(String name) {
    String value = values.getOrDefault(name, "").strip();
    if (value.length() > MAX_VALUE_LENGTH) {
      throw invalid(name, "at most " + MAX_VALUE_LENGTH + " characters");
    }
    return value;
  }

  OptionalLong number(String name, long max) {
    String value = text(name);
    if (value.isEmpty()) {
      return OptionalLong.empty();
    }
    if (!value.matches("[0-9]{1,18}") || Long.parseLong(value) > max) {
      throw invalid(name, "a whole number up to " + max);
    }
    return OptionalLong.of(Long.parseLong(value));
  }

  OptionalLong millis(String name) {
    return number(name, Search.Filter.END_OF_TIME);
  }

  @SafeVarargs
  @SuppressWarnings("varargs") // The array is only read.
  final <E extends Enum<E>> Optional<E> choice(String name, E... choices) {
    String value = text(name);
    Optional<E> chosen =
        Arrays.stream(choices).filter(one -> Text.word(one).equals(value)).findAny();
    if (chosen.isEmpty() && !value.isEmpty()) {
      throw invalid(
          name, "one of " + Text.abbreviateList(Arrays.stream(choices).map(Text::word).toList()));
    }
    return chosen;
  }

  Search.Filter filter(long nowMillis) {
    return new Search.Filter(
        text("q"),
        text("user"),
        text("host"),
        text("state").equals("ended")
            ? JobStatus.State.ENDED
            : choice("state", JobStatus.State.values()).map(Set::of).orElse(Set.of()),
        id("build", ""),
        id("job", text("task")),
        millis("from").orElse(Math.max(0, nowMillis - millis("span").orElse(nowMillis))),
        millis("to").orElse(Search.Filter.END_OF_TIME));
  }

  private Optional<JobId> id(String name, String task) {
    String value = text(name);
    if (value.isEmpty()) {
      return Optional.empty();
    }
    if (!value.matches("[0-9]{1,18}@[^\\s@]+")) {
      throw invalid(name, "an id such as 17@eagle");
    }
    int at = value.indexOf('@');
    return Optional.of(new JobId(Long.parseLong(value, 0, at, 10), value.substring(at + 1), task));
  }

  private IllegalArgumentException invalid(String name, String expected) {
    return new IllegalArgumentException(
        "the address has "
            + Text.quote(values.getOrDefault(name, ""))
            + " as its "
            + name
            + ", which must be "
            + expected);
  }
}
