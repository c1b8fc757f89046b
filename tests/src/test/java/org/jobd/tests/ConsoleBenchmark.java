package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The part of tests/benchmark that is about the web console. */
class ConsoleBenchmark extends Bench {
  private static final long PERIOD_MILLIS = 1500;
  private static final String DATA_URLS =
      "return [...new Set(performance.getEntriesByType('resource').map(file => file.name))].filter(name => name.includes('/data/'))";

  private final int port = Lab.freePort();

  @Test
  void console() throws InterruptedException, ExecutionException {
    try (Lab lab = new Lab("ab", "slots = 4")) {
      lab.host("a").configure("http = \"127.0.0.1:" + port + "\"");
      Shell shell = lab.up().on("a");
      lab.write("Makefile", "all: $(addprefix t,$(shell seq $(N)))\nt%: ; @sh -c true\n");
      shell.out("jmake -r N=" + size(100_000));
      memory(lab, "with the history");
      List<List<String>> viewers = pages(lab);
      slowdown(shell, viewers);
      memory(lab, "after the consoles");
      for (int round = 1; round <= 2; round++) {
        long now = System.currentTimeMillis();
        IntStream.range(0, size(300))
            .parallel()
            .forEach(
                n -> {
                  fetch("http://127.0.0.1:" + port + "/data/list?q=t" + n);
                  fetch("http://127.0.0.1:" + port + "/data/timeline?from=" + (now - 100L * n - 1));
                });
        memory(lab, "after " + 2 * round * size(300) + " different searches");
      }
      peakMemory(lab);
    }
  }

  /** Times each page, and returns what each of ten viewers keeps asking for. */
  private List<List<String>> pages(Lab lab) {
    String build = lab.on("a").json("jobctl history -n 1 --json").get(0).get("build").asText();
    List<List<String>> viewers = new ArrayList<>();
    try (Browser browser = new Browser(lab, port, "")) {
      browser.open("hosts");
      for (String address :
          List.of(
              "",
              "builds/" + build,
              "jobs",
              "hosts/b",
              "attempts?state=failed",
              "jobs/500@a",
              "jobs?q=absent",
              "jobs?order=slowest",
              "attempts?q=t99&order=slowest")) {
        figure("the page #/" + address, browser.open(address), "ms");
        if (viewers.size() < 5) {
          viewers.add(browser.strings(DATA_URLS));
        }
      }
    }
    while (viewers.size() < 10) {
      viewers.add(viewers.get(0));
    }
    return viewers;
  }

  /** The requests are repeated with no browser, which would have a machine of its own. */
  private void slowdown(Shell shell, List<List<String>> viewers)
      throws InterruptedException, ExecutionException {
    Supplier<Double> build = () -> Stopwatch.time(shell, 1, "jmake -r N=" + size(4000)).median();
    List<Double> alone = new ArrayList<>();
    List<Double> watched = new ArrayList<>();
    for (int turn = 0; turn < size(12); turn++) {
      alone.add(build.get());
      ScheduledExecutorService threads = Executors.newScheduledThreadPool(viewers.size());
      List<ScheduledFuture<?>> polls = new ArrayList<>();
      for (List<String> urls : viewers) {
        polls.add(
            threads.scheduleWithFixedDelay(
                () -> urls.forEach(ConsoleBenchmark::fetch),
                PERIOD_MILLIS * polls.size() / viewers.size(),
                PERIOD_MILLIS,
                TimeUnit.MILLISECONDS));
      }
      watched.add(build.get());
      for (ScheduledFuture<?> poll : polls) {
        if (!poll.cancel(false)) {
          poll.get();
        }
      }
      threads.shutdown();
      assertThat(threads.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
    }
    compare(
        "a build of no-ops with ten consoles / with none",
        new Stopwatch.Times(watched),
        new Stopwatch.Times(alone));
  }

  private static void fetch(String url) {
    try (InputStream in = URI.create(url).toURL().openStream()) {
      in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void memory(Lab lab, String when) {
    String status = Disk.read(Path.of("/proc/" + lab.host("a").jvm() + "/status"));
    figure("the JVM's memory " + when, Processes.field(status, "VmRSS") / 1024.0, "MB");
  }
}
