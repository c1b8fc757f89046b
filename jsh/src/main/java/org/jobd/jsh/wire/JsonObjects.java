package org.jobd.jsh.wire;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Parses the output of {@code jobctl --json}. */
public final class JsonObjects {
  private JsonObjects() {}

  /** Returns the top-level fields of one object, or of each object in an array, as text. */
  public static List<Map<String, String>> read(String json) throws IOException {
    List<Map<String, String>> objects = new ArrayList<>();
    try (JsonParser in = new JsonFactory().createParser(json)) {
      while (in.nextToken() != null) {
        if (in.hasToken(JsonToken.START_OBJECT)) {
          Map<String, String> fields = new HashMap<>();
          for (String name; (name = in.nextFieldName()) != null; in.skipChildren()) {
            fields.put(name, in.nextToken() == JsonToken.VALUE_NULL ? "" : in.getText());
          }
          objects.add(fields);
        }
      }
    }
    return objects;
  }
}
