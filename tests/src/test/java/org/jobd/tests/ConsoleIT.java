package org.jobd.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.By;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

class ConsoleIT {
  private static final String NAME = "<img src=x onerror=document.title=1>";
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
    "GET /../up.sh, a, 404"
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
  void thePageFollowsTheClusterAndNamesStayText() throws IOException {
    Machine.needsPrograms("chromium", "chromedriver");
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(shell.out("command -v chromium").strip())
            .addArguments(
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    ChromeDriver browser =
        new ChromeDriver(
            new ChromeDriverService.Builder()
                .usingDriverExecutable(new File(shell.out("command -v chromedriver").strip()))
                .build(),
            options);
    BiConsumer<String, String> await =
        (selector, text) ->
            Wait.until(
                selector + " shows " + text,
                () ->
                    String.valueOf(
                            browser.executeScript(
                                "return document.querySelector(arguments[0])?.textContent",
                                selector))
                        .contains(text));
    try {
      browser.get("http://127.0.0.1:" + PORT + "/");
      await.accept("#queue", "Nothing is waiting");
      String jobs =
          shell
              .out("for n in 1 2; do jobctl submit -H a -J '" + NAME + "' sleep 100; done")
              .replace('\n', ' ');
      await.accept(".job.running", NAME);
      await.accept("#queue", "waiting for a slot");
      assertThat(get("/api/jobs") + get("/overview")).contains(NAME).doesNotContain("hunter2");
      shell.out("jobctl cancel " + jobs + "; jobd stop --dir ../b");
      await.accept("#history", NAME);
      await.accept(".host.down .name", "b");
      assertThat(browser.findElements(By.tagName("img"))).isEmpty();
      assertThat(
              browser.executeScript(
                  "return performance.getEntriesByType('resource').every(file => file.name.startsWith(location.origin))"))
          .isEqualTo(true);
      shell.out("jobd stop --dir ../a");
      await.accept("#trouble", "does not answer");
      lab.hosts().forEach(host -> host.daemon.outcome());
      lab.up();
      await.accept("body:not(.stale) #totals", "2/2");
    } finally {
      browser.quit();
    }
  }
}
