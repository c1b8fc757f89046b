package org.jobd.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConsoleIT {

  private static final int PORT = Lab.freePort();
  private static Lab lab;
  private static Shell shell;

  @BeforeAll
  static void start() {
    lab = new Lab("ab", "slots = 1").up();
    shell = lab.on("a").with("SECRET", "hunter2");
    lab.host("a").configure("http = \"127.0.0.1:" + PORT + "\"");
    shell.out("jobctl reload");
  }

  @AfterAll
  static void stop() {
    lab.close();
  }

  private static String ask(String request, String host) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), PORT)) {
      socket
          .getOutputStream()
          .write(
              (request
                      + " HTTP/1.1\r\n"
                      + (host.isEmpty() ? "" : "Host: " + host + "\r\n")
                      + "Connection: close\r\n\r\n")
                  .getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }

  private static String get(String path) throws IOException {
    String response = ask("GET " + path, "localhost:" + PORT);
    return response.substring(response.indexOf("\r\n\r\n") + 4);
  }

  @ParameterizedTest
  @CsvSource({
    "GET /, localhost, 200",
    "HEAD /api/hosts, '[::1]:1', 200",
    "GET /api/jobs, A:80, 200",
    "GET /, other.example, 403",
    "GET /metrics, 192.0.2.1, 403",
    "GET /, localhost.other.example, 403",
    "GET /, '', 403",
    "POST /api/jobs, a, 405",
    "GET /../up.sh, a, 404",
    "GET /pages/../../console/main.js, a, 404",
    "GET /data/status, other.example, 403",
    "GET /data/list?rows=101, a, 400",
    "GET /data/list?job=17, a, 400",
    "GET /data/list?q=%27%25_%5C&of=attempts, a, 200",
    "GET /data/timeline?from=9&to=9, a, 400"
  })
  void itAnswersOnlyWhatItShould(String request, String host, int status) throws IOException {
    assertThat(ask(request, host)).startsWith("HTTP/1.1 " + status);
  }

  @Test
  void theMetricsAreCleanAndCountJobs() throws IOException {
    Machine.needsPrograms("promtool");
    shell.run("jsh -H a false");
    lab.write("metrics", get("/metrics"));
    assertThat(shell.run("promtool check metrics <metrics"))
        .isEqualTo(new Shell.Outcome(0, "", ""));
    assertThat(lab.read("metrics"))
        .contains("jobd_host_state{host=\"a\",state=\"up\"} 1")
        .containsPattern("jobd_jobs_ended_total\\{state=\"failed\"} [1-9]");
  }

  @Test
  void aPortThatIsTakenIsReportedAndTheOldOneKept() throws IOException {
    int own = Lab.freePort();
    lab.host("b").configure("http = \"127.0.0.1:" + own + "\"");
    lab.on("b").out("jobctl reload");
    lab.host("b").configure("http = \"127.0.0.1:" + PORT + "\"");
    assertThat(lab.on("b").run("jobctl reload").err())
        .contains("cannot serve the console", "in use");
    try (InputStream page =
        URI.create("http://127.0.0.1:" + own + "/api/jobs").toURL().openStream()) {
      assertThat(page).hasContent("[]");
    }
    lab.host("b").configure("http = \"127.0.0.1:" + own + "\"");
  }

  @Test
  void noEnvironmentOrOutputIsServed() throws IOException {
    String job = shell.out("jobctl submit -J secretive printenv SECRET").strip();
    shell.out("jobctl wait " + job);
    assertThat(get("/data/list?job=" + job) + get("/data/list?of=attempts") + get("/data/timeline"))
        .contains("secretive")
        .doesNotContain("hunter2");
  }

  /** Jobs that are cancelled together end in the same few milliseconds, on two hosts. */
  @Test
  void pagesOfRowsWithEqualTimesMissNoneAndRepeatNone() throws IOException {
    for (String host : List.of("a", "b")) {
      lab.on(host)
          .out(
              "first=$(jobctl submit --hold true); for n in $(seq 9); do jobctl submit -J tied --after $first true; done; jobctl cancel -u $(id -un)");
    }
    for (String order : List.of("latest", "slowest")) {
      List<String> ids = new ArrayList<>();
      String cursor = "";
      do {
        JsonNode page =
            new ObjectMapper().readTree(get("/data/list?q=tied&rows=4&order=" + order + cursor));
        page.get("rows").forEach(row -> ids.add(row.get("id").asText()));
        JsonNode next = page.get("next");
        cursor = next == null ? "" : "&key=" + next.get("key") + "&skip=" + next.get("skip");
      } while (!cursor.isEmpty() && ids.size() < 100);
      assertThat(ids).hasSize(18).doesNotHaveDuplicates();
    }
  }
}
