package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.deque.html.axecore.selenium.AxeBuilder;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;

/** Chromium, looking at one daemon's console. It can resolve no name. */
final class Browser implements AutoCloseable {
  private final ChromeDriver driver;
  private final String site;

  /** Where a bar of the timeline is, in percent of its track. */
  record Bar(double left, double right) {}

  /** {@code prefix} is a command that Chromium is run through, or empty. */
  Browser(Lab lab, int port, String prefix) {
    Machine.needsPrograms("chromium", "chromedriver");
    Path program = lab.root.resolve("browser");
    Disk.write(program, "#!/bin/sh\nexec " + prefix + " chromium \"$@\"\n");
    assertThat(program.toFile().setExecutable(true)).isTrue();
    site = "http://127.0.0.1:" + port + "/";
    driver =
        new ChromeDriver(
            new ChromeDriverService.Builder()
                .usingDriverExecutable(new File(lab.on("a").out("command -v chromedriver").strip()))
                .build(),
            new ChromeOptions()
                .setBinary(program.toString())
                .addArguments(
                    "--headless",
                    "--remote-debugging-pipe",
                    "--no-sandbox",
                    "--disable-gpu",
                    "--disable-quic",
                    "--no-first-run",
                    "--disable-background-networking",
                    "--disable-component-update",
                    "--disable-sync",
                    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"));
    resize(1280);
  }

  void resize(int width) {
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of(
            "width",
            width,
            "height",
            Math.max(800, width * 9 / 16),
            "deviceScaleFactor",
            1,
            "mobile",
            false));
  }

  /**
   * Loads the page afresh, as someone does who was sent its address. Returns the milliseconds until
   * all its data has been drawn.
   */
  double open(String address) {
    driver.get("about:blank");
    driver.get(site + "#/" + address);
    return ((Number)
            script(
                """
                while (!document.querySelector('h1') || document.querySelector('main').textContent.includes('Loading')) {
                  await new Promise(requestAnimationFrame);
                }
                await new Promise(requestAnimationFrame);
                return performance.now();"""))
        .doubleValue();
  }

  String address() {
    return (String) script("return location.hash.slice(2)");
  }

  Object script(String source, Object... arguments) {
    return driver.executeScript(source, arguments);
  }

  /** Returns the text that can be seen in each element, with single spaces. */
  List<String> texts(String selector) {
    return strings(
        "return [...document.querySelectorAll(arguments[0])].map(e => (e.innerText ?? '').replace(/\\s+/g, ' ').trim())",
        selector);
  }

  List<String> strings(String source, Object... arguments) {
    return ((List<?>) script(source, arguments)).stream().map(String::valueOf).toList();
  }

  String text(String selector) {
    return String.join("\n", texts(selector));
  }

  /** Waits until one element shows all the parts. */
  void await(String selector, String... parts) {
    until(
        selector + " shows " + List.of(parts),
        () -> texts(selector).stream().anyMatch(text -> Stream.of(parts).allMatch(text::contains)));
  }

  void awaitCount(String selector, int count) {
    until("there are " + count + " of " + selector, () -> texts(selector).size() == count);
  }

  void until(String what, Callable<Boolean> condition) {
    try {
      Wait.until(what, condition);
    } catch (ConditionTimeoutException e) {
      throw new AssertionError("never " + what + ", at " + address() + ": " + text("body"), e);
    }
  }

  List<Bar> bars(String selector) {
    return strings(
            "return [...document.querySelectorAll(arguments[0])].map(e => parseFloat(e.style.left) + ' ' + parseFloat(e.style.width))",
            selector)
        .stream()
        .map(text -> Stream.of(text.split(" ", -1)).map(Double::valueOf).toList())
        .map(box -> new Bar(box.get(0), box.get(0) + box.get(1)))
        .toList();
  }

  WebElement find(String selector) {
    return driver.findElement(By.cssSelector(selector));
  }

  void follow(String linkText) {
    until(
        "there is a link " + linkText,
        () -> !driver.findElements(By.partialLinkText(linkText)).isEmpty());
    driver.findElement(By.partialLinkText(linkText)).click();
  }

  Actions actions() {
    return new Actions(driver);
  }

  /** Waits until the clock in the page's header has moved, and so the page has been redrawn. */
  void awaitUpdate() {
    String before = text(".clock");
    until("the clock moves", () -> !text(".clock").equals(before));
  }

  /** Returns what axe-core objects to, however mildly. */
  List<String> accessibilityViolations() {
    var results = new AxeBuilder().analyze(driver);
    assertThat(results.getPasses()).as(String.valueOf(results.getErrorMessage())).isNotEmpty();
    return results.getViolations().stream()
        .map(rule -> rule.getId() + ": " + rule.getNodes().get(0).getHtml())
        .toList();
  }

  /** Saves a picture of the whole page. */
  void photograph(Path file) {
    Map<String, Object> size =
        Map.of(
            "x",
            0,
            "y",
            0,
            "scale",
            1,
            "width",
            script("return innerWidth"),
            "height",
            script("return Math.max(innerHeight, document.documentElement.scrollHeight)"));
    Object png =
        driver
            .executeCdpCommand(
                "Page.captureScreenshot", Map.of("captureBeyondViewport", true, "clip", size))
            .get("data");
    try {
      Files.createDirectories(file.getParent());
      Files.write(file, OutputType.BYTES.convertFromBase64Png((String) png));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    driver.quit();
  }
}
