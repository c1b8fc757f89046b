package org.jobd.jsh.report;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Builds one JSON object, for the output of {@code --json}. */
public final class Json {
  public static final String OPTION_HELP = "Print JSON, for programs.";

  /** Writes only ASCII, so that the output is safe on a terminal and correct in every locale. */
  private static final JsonFactory FACTORY =
      new JsonFactoryBuilder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

  private final Map<String, @Nullable Object> fields = new LinkedHashMap<>();

  /** Adds a string, a number, a boolean, another object or a list of strings or objects. */
  public Json put(String name, Object value) {
    fields.put(name, value);
    return this;
  }

  /** Adds a string, or null in place of an empty one. */
  public Json putOrNull(String name, String value) {
    fields.put(name, value.isEmpty() ? null : value);
    return this;
  }

  /** Adds a number, or null in place of a negative one. */
  Json putOrNull(String name, int value) {
    fields.put(name, value < 0 ? null : value);
    return this;
  }

  public Json putOrNull(String name, boolean present, Object value) {
    fields.put(name, present ? value : null);
    return this;
  }

  /** Returns a JSON array with one object per line. */
  public static <T> String array(List<T> items, Function<T, Json> describe) {
    return items.isEmpty()
        ? "[]\n"
        : items.stream()
            .map(item -> describe.apply(item).render())
            .collect(joining(",\n", "[\n", "\n]\n"));
  }

  public String render() {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = FACTORY.createGenerator(text)) {
      write(out, this);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  private static void write(JsonGenerator out, @Nullable Object value) throws IOException {
    if (value instanceof Json object) {
      out.writeStartObject();
      for (Map.Entry<String, @Nullable Object> field : object.fields.entrySet()) {
        out.writeFieldName(field.getKey());
        write(out, field.getValue());
      }
      out.writeEndObject();
    } else if (value instanceof List<?> items) {
      out.writeStartArray();
      for (Object item : items) {
        write(out, item);
      }
      out.writeEndArray();
    } else {
      out.writeObject(value);
    }
  }
}
