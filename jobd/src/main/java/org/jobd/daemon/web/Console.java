package org.jobd.daemon.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.model.Address;
import org.jobd.jsh.cli.jobctl.JsonDocuments;

/** The HTTP server for the read-only web console, its JSON API and the metrics. */
public final class Console {
  private static final int THREADS = 4;
  private static final int MAX_CONNECTIONS = 256;
  private static final String JSON = "application/json";
  private static final String TEXT = "text/plain; charset=utf-8";
  private static final String CONTENT_SECURITY_POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'";
  private static final Map<String, String> STATIC_FILE_TYPES =
      Map.of("/", "text/html", "/console.css", "text/css", "/console.js", "text/javascript");

  private record Response(int status, String type, String body) {}

  private final ConsoleData data;
  private final HttpServer server;
  private final ExecutorService threads =
      new ThreadPoolExecutor(
          THREADS,
          THREADS,
          0,
          TimeUnit.SECONDS,
          new ArrayBlockingQueue<>(MAX_CONNECTIONS),
          work -> EventLoop.daemonThread("console", work));
  private final Set<String> allowedHosts;

  /** Starts serving requests for the given host names, localhost and its own addresses. */
  public Console(Address address, Set<String> allowedHosts, ConsoleData data) throws IOException {
    // System properties are the only way to set limits on the JDK's server.
    System.setProperty("jdk.httpserver.maxConnections", Integer.toString(MAX_CONNECTIONS));
    System.setProperty("sun.net.httpserver.maxReqTime", "5");
    System.setProperty("sun.net.httpserver.maxRspTime", "30");
    this.allowedHosts = Set.copyOf(allowedHosts);
    this.data = data;
    server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getByName(address.host()), address.port()), 0);
    server.createContext("/", this::handle);
    server.setExecutor(threads);
    server.start();
  }

  public void stop() {
    server.stop(0);
    threads.shutdown();
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      Response response = respond(exchange);
      byte[] body = response.body.getBytes(UTF_8);
      Map.of(
              "Content-Type",
              response.type,
              "Content-Security-Policy",
              CONTENT_SECURITY_POLICY,
              "X-Content-Type-Options",
              "nosniff",
              "Cache-Control",
              "no-store",
              "Allow",
              "GET, HEAD")
          .forEach(exchange.getResponseHeaders()::set);
      boolean head = exchange.getRequestMethod().equals("HEAD");
      exchange.sendResponseHeaders(response.status, head ? -1 : body.length);
      if (!head) {
        exchange.getResponseBody().write(body);
      }
    }
  }

  private Response respond(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath();
    if (!isAllowedHost(
        exchange.getRequestHeaders().getOrDefault("Host", List.of()),
        exchange.getLocalAddress().getAddress())) {
      return new Response(
          403,
          TEXT,
          "jobd does not answer to this host name; use its address, or the name in http of jobd.conf\n");
    }
    if (!exchange.getRequestMethod().matches("GET|HEAD")) {
      return new Response(405, TEXT, "the console is read-only; use jobctl\n");
    }
    try {
      return switch (path) {
        case "/api/hosts" ->
            new Response(200, JSON, JsonDocuments.hosts(data.hosts(), data.queueHealth()));
        case "/api/jobs" -> new Response(200, JSON, JsonDocuments.jobs(data.jobs().jobs()));
        case "/overview" -> new Response(200, JSON, data.overview());
        case "/metrics" ->
            new Response(
                200,
                Metrics.CONTENT_TYPE,
                Metrics.render(
                    data.hosts(), data.queueHealth(), data.ownJobs().jobs(), data.ended()));
        default ->
            STATIC_FILE_TYPES.containsKey(path)
                ? file(path)
                : new Response(
                    404, TEXT, "there is no such page; see /, /api/hosts, /api/jobs or /metrics\n");
      };
    } catch (CompletionException e) {
      return new Response(503, TEXT, "jobd is too busy to answer; try again\n");
    }
  }

  /**
   * Guards against DNS rebinding: a foreign page can point its own name at this address, but cannot
   * make a browser send one of this host's names in the Host header.
   */
  private boolean isAllowedHost(List<String> headers, InetAddress own) {
    try {
      String host = Address.parse(headers.size() == 1 ? headers.get(0) : "").host();
      if (!Address.isNumeric(host)) {
        return host.equals("localhost") || allowedHosts.contains(host);
      }
      InetAddress named = InetAddress.getByName(host);
      return named.isLoopbackAddress() || named.equals(own) || allowedHosts.contains(host);
    } catch (IllegalArgumentException | IOException e) {
      return false;
    }
  }

  private static Response file(String path) throws IOException {
    try (InputStream in =
        requireNonNull(
            Console.class.getResourceAsStream(
                "/console" + (path.equals("/") ? "/index.html" : path)))) {
      return new Response(
          200,
          STATIC_FILE_TYPES.get(path) + "; charset=utf-8",
          new String(in.readAllBytes(), UTF_8));
    }
  }
}
