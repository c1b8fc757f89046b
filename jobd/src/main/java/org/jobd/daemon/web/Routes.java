package org.jobd.daemon.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.report.HostViews;
import org.jobd.jsh.report.JobViews;
import org.jobd.jsh.report.Json;
import org.jobd.jsh.text.Text;

/**
 * What each path answers. Only /api and /metrics are public; /data is for the console's scripts.
 */
final class Routes {
  private static final String JSON = "application/json";
  private static final Pattern FILE = Pattern.compile("(?:/[a-z-]+)+\\.(html|css|js)");
  private static final Map<String, String> FILE_TYPES =
      Map.of("html", "text/html", "css", "text/css", "js", "text/javascript");

  @SuppressWarnings("ArrayRecordComponent") // Responses are never compared.
  record Response(int status, String type, byte[] body) {
    static Response ok(String type, String body) {
      return new Response(200, type, body.getBytes(UTF_8));
    }

    static Response error(int status, String message) {
      return new Response(status, "text/plain; charset=utf-8", (message + "\n").getBytes(UTF_8));
    }
  }

  private final ConsoleData data;
  private final AnswerCache cache = new AnswerCache(EventLoop::millis);

  Routes(ConsoleData data) {
    this.data = data;
  }

  CompletableFuture<Response> answer(URI uri) throws IOException {
    try {
      return switch (uri.getPath()) {
        case "/api/hosts" ->
            data.hosts()
                .thenCombine(data.queueHealth(), HostViews::json)
                .thenApply(json -> Response.ok(JSON, json));
        case "/api/jobs" ->
            data.jobs()
                .thenApply(reply -> Response.ok(JSON, Json.array(reply.jobs(), JobViews::json)));
        case "/metrics" ->
            Metrics.fetch(data).thenApply(text -> Response.ok(Metrics.CONTENT_TYPE, text));
        case "/data/status" -> shared(uri, () -> StatusDocument.fetch(data));
        case "/data/troubles" -> shared(uri, () -> StatusDocument.fetchTroubles(data));
        case "/data/list" -> shared(uri, () -> ListDocument.fetch(data, new Parameters(uri)));
        case "/data/timeline" ->
            shared(uri, () -> TimelineDocument.fetch(data, new Parameters(uri)));
        case "/" -> CompletableFuture.completedFuture(file("/index.html"));
        default -> CompletableFuture.completedFuture(file(uri.getPath()));
      };
    } catch (IllegalArgumentException e) {
      return CompletableFuture.completedFuture(Response.error(400, String.valueOf(e.getMessage())));
    }
  }

  private CompletableFuture<Response> shared(URI uri, Supplier<CompletableFuture<Json>> fetch) {
    return cache
        .get(uri.toString(), () -> fetch.get().thenApply(json -> json.render().getBytes(UTF_8)))
        .thenApply(body -> new Response(200, JSON, body));
  }

  private static Response file(String path) throws IOException {
    Matcher name = FILE.matcher(Text.shorten(path, 100));
    try (InputStream in =
        name.matches() ? Routes.class.getResourceAsStream("/console" + path) : null) {
      return in == null
          ? Response.error(404, "there is no such page; see /, /api/hosts, /api/jobs or /metrics")
          : new Response(200, FILE_TYPES.get(name.group(1)) + "; charset=utf-8", in.readAllBytes());
    }
  }
}
