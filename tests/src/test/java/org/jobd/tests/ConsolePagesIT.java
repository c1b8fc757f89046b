package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** The console's pages in Chromium, on a cluster that works. */
class ConsolePagesIT {
  private static final String ODD = "<img src=x onerror=document.title=1>";
  private static final String OVERFLOWING =
      """
      return [...document.querySelectorAll('html, section, td')]
          .filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.outerHTML.slice(0, 200))""";
  private static Lab lab;
  private static Shell shell;
  private static Browser browser;
  private static String build;

  /** The history begins with a build of 200 recipes, of which one fails. */
  @BeforeAll
  static void start() {
    int port = Lab.freePort();
    lab = new Lab("abc", "slots = 2");
    lab.host("a").configure("http = \"127.0.0.1:" + port + "\"");
    shell = lab.up().on("a").with("SECRET", "hunter2");
    browser = new Browser(lab, port, "");
    lab.write(
        "Makefile",
        """
        PARTS := $(addprefix part,$(shell seq 196))
        all: broken second
        first: $(PARTS) ; sleep 0.3; touch $@
        second: first ; sleep 0.2; touch $@
        broken: ; sh -c 'exit 3'
        part%: ; sleep 0.02; touch $@
        """);
    assertThat(shell.run("jmake -k").status()).isEqualTo(2);
    build = shell.json("jobctl history --build last --json").get(0).get("build").asText();
  }

  @AfterEach
  void reset() {
    shell.out("jobctl cancel -u $(id -un)");
    lab.reset();
  }

  @AfterAll
  static void stop() {
    try {
      if (browser != null) {
        browser.close();
      }
    } finally {
      lab.close();
    }
  }

  private static String submit(String arguments) {
    return shell.out("jobctl submit -o /dev/null " + arguments).strip();
  }

  @Test
  void aBuildNamesWhatFailedAndWhatTookItsTime() {
    String host =
        shell
            .json("jobctl history --json --build " + build)
            .valueStream()
            .filter(job -> job.get("state").asText().equals("failed"))
            .map(job -> job.get("host").asText())
            .findAny()
            .orElseThrow();
    browser.open("builds");
    browser.follow("jmake -k");
    browser.await("#facts", "failed", "status 2", "1 failed");
    browser.await("#failed tbody tr", "broken", "status 3");
    assertThat(browser.texts("#failed td[data-heading=Host]")).containsExactly(host);
    browser.await("#critical-path", "first", "second");
    assertThat(browser.texts("#critical-path .title")).endsWith("first", "second");
    browser.await("#slowest", "first");
    browser.awaitCount(".bar.failed", 1);
    assertThat(browser.bars(".bar.critical")).hasSizeGreaterThanOrEqualTo(3);
    assertThat(browser.bars(".bar")).hasSizeGreaterThanOrEqualTo(199);

    browser.follow("broken");
    browser.await("h1", "Job");
    browser.await("#facts", "exit 3", "status 3", build);
  }

  @Test
  void aBuildShowsItsProgressAndWhatStaysAtHome() {
    lab.write(
        "Makefile",
        """
        last: early ; touch here; until [ -e go ]; do sleep 0.05; done
        early: ; +sleep 0
        """);
    Shell.Started running = shell.start("jmake last");
    browser.open("");
    browser.await("#builds tbody tr", "jmake last", "running");
    browser.follow("jmake last");
    browser.await("#critical-path", "when the build ends");
    browser.await(".bar.running", "last");
    lab.write("go", "");
    assertThat(running.outcome().status()).isZero();
    browser.await("#facts", "finished");
    browser.await("#kept-home tbody tr", "1");
  }

  @Test
  void anArrayNamesTheTasksThatFailedWhileOthersRun() {
    String job =
        submit(
            "-J sweep --array 1-100 sh -c 'case $JOBD_TASK in 7|40|70) exit 5;; 100) sleep 100;; esac'");
    browser.open("");
    browser.await("#running tbody tr", "sweep", "99 of 100 done, 3 failed");
    browser.await("#failed tbody tr", job + "_70", "status 5");
    browser.open("jobs/" + job + "?state=failed");
    browser.awaitCount("#list tbody tr", 3);
    assertThat(browser.text("#list tbody")).contains(job + "_7 ", job + "_40 ", job + "_70 ");
    assertThat(browser.texts("#list td[data-heading=Host]")).isSubsetOf("a", "b", "c").hasSize(3);
    browser.open("jobs/" + job + "?task=7");
    assertThat(browser.texts("#list tbody tr")).singleElement().asString().contains(job + "_7 ");
  }

  @Test
  void aFailureShowsTheDaemonsReason() {
    String limited = submit("-J limited --time 1s sleep 100");
    String dependent = submit("-J dependent --after " + limited + " true");
    String followed = submit("-J followed --then 'sleep 0.5; exit 4' true");
    shell.run("jobctl wait " + limited + " " + dependent + " " + followed);
    browser.open("");
    for (String job : List.of(limited, dependent, followed)) {
      String reason = shell.json("jobctl show --json " + job).get("reason").asText();
      assertThat(reason).hasSizeGreaterThan(8);
      browser.await("#ended tbody tr", job + " ", reason);
    }
    browser.follow("Failures");
    browser.await("tbody tr", "limited", "time limit");

    browser.await("tbody tr", followed + "_then", "status 4");
    browser.open("jobs/" + followed);
    browser.until(
        "the line after the job is in its timeline",
        () -> browser.bars(".bar.failed").stream().anyMatch(bar -> bar.right() - bar.left() > 50));
  }

  @Test
  void everyWaitingJobIsListedWithItsReasonAndNamesStayText() {
    shell.out(
        "for n in $(seq 11); do jobctl submit -o /dev/null -H a -J '" + ODD + "' sleep 100; done");
    browser.open("");
    browser.awaitCount("#waiting tbody tr", 9);
    assertThat(browser.texts("#waiting tbody tr"))
        .allSatisfy(row -> assertThat(row).contains(ODD, "waiting for a slot"));
    browser.await(".bar.running", ODD);
    assertThat(browser.texts("img")).isEmpty();
    assertThat(
            browser.strings(
                "return performance.getEntriesByType('resource').map(file => file.name)"))
        .allMatch(name -> name.startsWith("http://127.0.0.1:"));
  }

  @Test
  void aRetriedJobHasBothAttemptsAtTheirTimes() {
    String job = submit("--retries 1 sh -c 'sleep 0.5; [ -e tried ] || { touch tried; exit 1; }'");
    shell.out("jobctl wait " + job);
    browser.open("jobs/" + job);
    browser.awaitCount(".bar", 2);
    Browser.Bar first = browser.bars(".bar.failed").get(0);
    Browser.Bar second = browser.bars(".bar.finished").get(0);
    assertThat(second.left()).isGreaterThanOrEqualTo(first.right());
    assertThat(second.right()).isBetween(95.0, 100.0);
    assertThat(browser.texts("#list tbody tr")).hasSize(2).first().asString().contains("attempt 2");
  }

  @Test
  void aListIsSearchedAndPagedAndItsAddressSaysHow() {
    browser.open("jobs?build=" + build);
    browser.find("input[name=q]").sendKeys("PART1");
    browser.await(".pages", "108 jobs");
    List<String> seen = new ArrayList<>(browser.texts(".title"));
    while (seen.size() < 108) {
      browser.follow("Next page");
      browser.until("another page shows", () -> !seen.contains(browser.texts(".title").get(0)));
      seen.addAll(browser.texts(".title"));
    }
    assertThat(seen)
        .hasSize(108)
        .doesNotHaveDuplicates()
        .allMatch(name -> name.startsWith("part1"));
    browser.open(browser.address());
    assertThat(browser.texts(".title")).isEqualTo(seen.subList(100, 108));

    browser.find("select[name=state]").sendKeys("failed");
    browser.await(".pages", "0 jobs");
    browser.open("hosts?q=127.0.0.1:" + lab.host("b").port);
    assertThat(browser.texts(".title")).containsExactly("b");
  }

  @Test
  void theTimelineIsZoomedMovedAndPausedByKeyboardAndMouse() {
    submit("-J lasting sleep 100");
    browser.open("");
    browser.await(".bar.running", "lasting");
    browser.find(".rows").sendKeys("p");
    browser.until("the address has the span", () -> browser.address().contains("to="));
    Map<String, Long> paused = span();
    String caption = browser.text(".toolbar .note");
    browser.awaitUpdate();
    assertThat(browser.text(".toolbar .note")).isEqualTo(caption);

    long length = paused.get("to") - paused.get("from");
    browser.actions().sendKeys("-").perform();
    browser.until("it is twice as long", () -> span().get("to") - span().get("from") == 2 * length);
    long from = span().get("from");
    browser.actions().sendKeys(Keys.ARROW_LEFT).perform();
    browser.until("it is earlier", () -> span().get("from") < from);
    long earlier = span().get("from");
    browser.actions().dragAndDropBy(browser.find(".track"), -300, 0).perform();
    browser.until("it is later", () -> span().get("from") > earlier);
    assertThat(browser.address()).startsWith("?");

    browser.find("button[aria-label=Follow]").click();
    browser.until("it follows", () -> browser.address().isEmpty());
    browser.follow("lasting");
    browser.await("h1", "Job");
  }

  private static Map<String, Long> span() {
    Map<String, Long> span = new TreeMap<>();
    for (String name : List.of("from", "to")) {
      span.put(name, Long.valueOf(browser.address().replaceAll(".*" + name + "=([0-9]+).*", "$1")));
    }
    return span;
  }

  @Test
  void theFocusAndTheSelectionOutlastUpdates() {
    String job = submit("-J watched sleep 100");
    browser.open("jobs?state=running");
    browser.await("tbody tr", "watched");
    for (int i = 0; i < 10; i++) {
      browser.actions().sendKeys(Keys.TAB).perform();
    }
    assertThat(browser.texts(":focus-visible")).containsExactly("watched");
    submit("-J another sleep 100");
    browser.await("tbody tr", "another");
    assertThat(browser.texts(":focus-visible")).containsExactly("watched");

    browser.script("getSelection().selectAllChildren(document.querySelector('tbody'))");
    browser.await(".clock", "Selected text");
    Object selected = browser.script("return getSelection().toString()");
    shell.out("jobctl cancel " + job + "; jobctl drain a; jobctl drain b; jobctl drain c");
    try {
      browser.await("#alerts", "No host takes jobs");
    } finally {
      shell.out("jobctl resume a; jobctl resume b; jobctl resume c");
    }
    assertThat(browser.script("return getSelection().toString()")).isEqualTo(selected);
    browser.script("getSelection().removeAllRanges()");
    browser.awaitCount("tbody tr", 1);
  }

  /** With -Dscreenshots=FOLDER, it also saves a picture of each page at each width. */
  @Test
  void everyPageFitsEveryWindowAndIsAccessible() {
    String array =
        submit(
            "-J 'simulate --grid 4096 --output /data/runs/a-rather-long-name' --array 1-9 sh -c '[ $JOBD_TASK != 2 ] && sleep 100'");
    submit("--after " + array + " -J summarize true");
    Map<String, String> pages =
        new TreeMap<>(
            Map.of(
                "overview", "",
                "builds", "builds",
                "build", "builds/" + build,
                "jobs", "jobs",
                "job", "jobs/" + array,
                "failures", "attempts?state=failed",
                "hosts", "hosts",
                "host", "hosts/b",
                "absent", "jobs/999999@a"));
    String folder = System.getProperty("screenshots");
    try {
      pages.forEach(
          (name, address) -> {
            browser.open(address);
            for (int width : new int[] {390, 3840, 1280}) {
              browser.resize(width);
              assertThat(browser.strings(OVERFLOWING)).as("%s at %d", name, width).isEmpty();
              if (width < 3840) {
                assertThat(browser.accessibilityViolations()).as("%s at %d", name, width).isEmpty();
              }
              if (folder != null) {
                browser.photograph(Path.of(folder, name + "-" + width + ".png"));
              }
            }
          });
    } finally {
      browser.resize(1280);
    }
  }

  @Test
  void aWrongAddressIsExplained() {
    browser.open("builds/999999@a");
    browser.await("main", "no such build");
    browser.open("nonsense/%");
    browser.await("h1", "No such page");
    browser.script("location.hash = '#/jobs?state=lost'");
    browser.await("#alerts", "'lost' as its state", "queued, running");
  }
}
