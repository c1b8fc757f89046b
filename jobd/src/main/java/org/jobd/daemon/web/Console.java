package org.jobd.daemon.web;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.web.Routes.Response;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The HTTP server for the read-only web console, its JSON API and the metrics. */
public final class Console {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final int THREADS = 4;
  private static final int MAX_CONNECTIONS = 256;
  private static final long TIMEOUT_SECONDS = 10;
  private static final String CONTENT_SECURITY_POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'";
  private final Routes routes;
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
    // Without this, a small body waits 40 ms for the acknowledgement of its headers.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    this.allowedHosts = Set.copyOf(allowedHosts);
    this.routes = new Routes(data);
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

  /** No thread waits for the data, so a silent host holds up only the requests that need it. */
  @SuppressWarnings("FutureReturnValueIgnored") // The server closes an unanswered connection.
  private void handle(HttpExchange exchange) throws IOException {
    respond(exchange)
        .orTimeout(TIMEOUT_SECONDS, TimeUnit.SECONDS)
        .exceptionally(Console::failure)
        .thenAcceptAsync(response -> send(exchange, response), threads);
  }

  private static Response failure(Throwable thrown) {
    Throwable cause = thrown instanceof CompletionException ? thrown.getCause() : thrown;
    if (cause instanceof TimeoutException || cause instanceof RejectedExecutionException) {
      return Response.error(503, "jobd is too busy to answer; try again");
    }
    LOG.error("internal error in the console", cause);
    return Response.error(500, "internal error; see jobd's log");
  }

  private static void send(HttpExchange exchange, Response response) {
    try (exchange) {
      byte[] body = response.body();
      Map.of(
              "Content-Type",
              response.type(),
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
      exchange.sendResponseHeaders(response.status(), head ? -1 : body.length);
      if (!head) {
        exchange.getResponseBody().write(body);
      }
    } catch (IOException e) {
      LOG.debug("a browser has left before its answer: {}", e.getMessage());
    }
  }

  private CompletableFuture<Response> respond(HttpExchange exchange) throws IOException {
    if (!isAllowedHost(
        exchange.getRequestHeaders().getOrDefault("Host", List.of()),
        exchange.getLocalAddress().getAddress())) {
      return CompletableFuture.completedFuture(
          Response.error(
              403,
              "jobd does not answer to this host name; use its address, or the name in http of jobd.conf"));
    }
    if (!exchange.getRequestMethod().matches("GET|HEAD")) {
      return CompletableFuture.completedFuture(
          Response.error(405, "the console is read-only; use jobctl"));
    }
    return routes.answer(exchange.getRequestURI());
  }

  /**
   * Only the names that the site gives to this machine count, so the name itself is not looked up.
   */
  private static boolean isFullName(String name, InetAddress own) throws IOException {
    return name.equalsIgnoreCase(own.getCanonicalHostName())
        || name.equalsIgnoreCase(Files.readAllLines(Path.of("/proc/sys/kernel/hostname")).get(0))
        || name.equalsIgnoreCase(InetAddress.getLocalHost().getCanonicalHostName());
  }

  /**
   * Guards against DNS rebinding: a foreign page can point its own name at this address, but cannot
   * make a browser send one of this host's names in the Host header.
   */
  private boolean isAllowedHost(List<String> headers, InetAddress own) {
    try {
      String host = Address.parse(headers.size() == 1 ? headers.get(0) : "").host();
      if (!Address.isNumeric(host)) {
        return host.equals("localhost") || allowedHosts.contains(host) || isFullName(host, own);
      }
      InetAddress named = InetAddress.getByName(host);
      return named.isLoopbackAddress() || named.equals(own) || allowedHosts.contains(host);
    } catch (IllegalArgumentException | IOException e) {
      return false;
    }
  }
}
