package org.jobd.jsh.cli.submit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.report.Json;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Durations;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;

/**
 * The JSON that jobd.conf's {@code profile} script reads about a job, and the JSON it may print.
 */
public final class ProfileScript {
  /** The script may print the whole job back, but its values for these keys are ignored. */
  private static final Set<String> READ_ONLY_KEYS =
      Set.of("user", "command", "script", "directory", "tasks");

  private static final Set<String> OTHER_KEYS = Set.of("name", "type", "hosts");
  private static final int MAX_SCRIPT_CHARACTERS = 64 << 10;

  private ProfileScript() {}

  /** Describes the job, or if it is from a job file, its named task at this position. */
  static String describe(Submission job, JobInput input, int position) {
    BatchSpec spec = job.spec();
    boolean whole = spec.parts().isEmpty();
    BatchSpec.Part part = whole ? spec.asPart() : spec.parts().get(position);
    List<Bytes> command =
        whole ? input.command() : List.of(input.namedTasks().get(position).command());
    Constraints constraints = part.constraints();
    Json json =
        new Json()
            .put("name", whole ? spec.name() : part.name())
            .put("user", constraints.user())
            .put("type", constraints.type())
            .put("command", command.stream().map(Bytes::toString).toList())
            .putOrNull(
                "script",
                Text.shorten(
                    UTF_8.decode(job.batchCommand().script().duplicate()).toString(),
                    MAX_SCRIPT_CHARACTERS))
            .put("directory", job.batchCommand().outputs().directory().toString())
            .put("tasks", whole ? spec.tasks() : part.tasks())
            .putOrNull("hosts", HostNames.fold(constraints.hosts()))
            .putOrNull("queue", constraints.queue())
            .put("retries", part.retries());
    return ResourceOptions.addToJson(json, constraints.resources()).render() + "\n";
  }

  /**
   * Parses the script's output, which must be empty or a JSON object of options.
   *
   * @throws UsageException if the output is anything else, or a value is invalid
   */
  public static SubmitOptions parseOverrides(String answer) {
    Map<String, String> overrides = new HashMap<>();
    try (JsonParser in = new JsonFactory().createParser(answer)) {
      if (in.nextToken() != null) {
        require(in.hasToken(JsonToken.START_OBJECT), "it is not a JSON object");
        for (String key; (key = in.nextFieldName()) != null; ) {
          if (in.nextToken() == JsonToken.VALUE_NULL || READ_ONLY_KEYS.contains(key)) {
            in.skipChildren();
          } else {
            overrides.put(key, value(key, in));
          }
        }
        require(in.nextToken() == null, "more follows the object");
      }
      return SubmitOptions.fromKeys(overrides);
    } catch (IOException | UsageException e) {
      throw new UsageException(
          "the profile script printed "
              + Text.quote(answer.strip())
              + ", and "
              + (e instanceof IOException ? "it is not JSON" : e.getMessage())
              + "; mend profile in jobd.conf");
    }
  }

  private static String value(String key, JsonParser in) throws IOException {
    require(
        TemplateDefaults.KEYS.contains(key) || OTHER_KEYS.contains(key),
        Text.quote(key) + " is no option of a job");
    require(in.currentToken().isScalarValue(), key + " must be one value");
    if (in.currentToken().isNumeric() && key.equals("mem")) {
      return (long) in.getDoubleValue() + "B";
    }
    return in.currentToken().isNumeric() && key.equals("time")
        ? Durations.formatExact(Math.round(1000 * in.getDoubleValue()))
        : in.getText();
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new UsageException(message);
    }
  }
}
