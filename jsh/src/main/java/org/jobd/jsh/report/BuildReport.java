package org.jobd.jsh.report;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jobd.jsh.text.Text;

/** Statistics on a build's jobs: a summary, and a trace in Chrome's trace event format. */
public final class BuildReport {
  private static final int MAX_REASONS = 20;
  private static final int SLOWEST_SHOWN = 3;
  public static final String TRACE_START = "{\"traceEvents\":[\n";

  /** One job that has ended. Times are from the start of the build. */
  public record Span(
      String id,
      String target,
      String command,
      String type,
      String host,
      int row,
      long waitedMicros,
      long startMicros,
      long endMicros,
      String outcome) {
    long micros() {
      return endMicros - startMicros;
    }

    String name() {
      return target.isEmpty() ? command : target;
    }
  }

  private static final class HostTotals {
    final int number;
    final BitSet rowsInUse = new BitSet();
    long jobs;
    long micros;

    HostTotals(int number) {
      this.number = number;
    }
  }

  private final Map<String, HostTotals> hosts = new TreeMap<>();
  private final Map<String, Long> notShippedByReason = new TreeMap<>();
  private final Map<String, Long> inPlaceByReason = new TreeMap<>();
  private final List<Span> slowest = new ArrayList<>();
  private long shipped;

  /** Returns a row of the host's timeline that no running job is drawn on. */
  public int takeRow(String host) {
    BitSet rows = host(host).rowsInUse;
    int row = rows.nextClearBit(0);
    rows.set(row);
    return row;
  }

  public void freeRow(String host, int row) {
    host(host).rowsInUse.clear(row);
  }

  public void add(Span span) {
    host(span.host).jobs++;
    host(span.host).micros += span.micros();
    slowest.add(span);
    slowest.sort(Comparator.comparingLong(Span::micros).reversed());
    if (slowest.size() > SLOWEST_SHOWN) {
      slowest.remove(SLOWEST_SHOWN);
    }
  }

  public void addInPlace(String why) {
    add(inPlaceByReason, why);
  }

  public void addShipped() {
    shipped++;
  }

  public boolean hasShipped() {
    return shipped > 0;
  }

  /** Counts a job that could not be shipped, under its reason. */
  public void addNotShipped(String why) {
    add(notShippedByReason, why);
  }

  private static void add(Map<String, Long> byReason, String why) {
    byReason.merge(
        byReason.size() < MAX_REASONS || byReason.containsKey(why) ? why : "other reasons",
        1L,
        Long::sum);
  }

  /** Returns how many jobs and lines stayed on the submitting host, by reason. */
  public Map<String, Long> keptHome() {
    Map<String, Long> all = new TreeMap<>();
    notShippedByReason.forEach(
        (why, count) -> all.merge("not shipped: " + Text.shorten(why, 400), count, Long::sum));
    inPlaceByReason.forEach(
        (why, count) -> all.merge("in place: " + Text.shorten(why, 400), count, Long::sum));
    return all;
  }

  public String traceEvent(Span span) {
    Json details =
        new Json()
            .put("id", span.id)
            .put("host", span.host)
            .put("command", span.command)
            .put("waited_us", span.waitedMicros)
            .put("outcome", span.outcome);
    return new Json()
            .put("name", span.name())
            .put("cat", span.type)
            .put("ph", "X")
            .put("ts", span.startMicros)
            .put("dur", span.micros())
            .put("pid", host(span.host).number)
            .put("tid", span.row + 1)
            .put("args", details)
            .render()
        + ",\n";
  }

  /** Returns the end of the trace, which includes the events that name the hosts. */
  public String traceEnd() {
    StringBuilder end = new StringBuilder();
    hosts.forEach((name, host) -> end.append(processNameEvent(host.number, name)).append(",\n"));
    return end + processNameEvent(0, "jmake") + "\n]}\n";
  }

  private static String processNameEvent(int number, String name) {
    return new Json()
        .put("name", "process_name")
        .put("ph", "M")
        .put("pid", number)
        .put("args", new Json().put("name", name))
        .render();
  }

  /** Returns the summary to print, or the empty string if there is nothing to report. */
  public String summary(long elapsedMicros) {
    long jobs = hosts.values().stream().mapToLong(host -> host.jobs).sum();
    long inPlace = inPlaceByReason.values().stream().mapToLong(Long::longValue).sum();
    if (jobs == 0 && inPlace == 0 && notShippedByReason.isEmpty()) {
      return "";
    }
    String details =
        (jobs == 0 ? "" : describeJobs(elapsedMicros))
            + describe(notShippedByReason, "job", " not shipped: ")
            + describe(inPlaceByReason, "line", " in place: ");
    return "jmake: "
        + count(jobs, "job")
        + " in "
        + seconds(elapsedMicros)
        + ", and "
        + count(inPlace, "line")
        + " run in place\n"
        + details.indent(2);
  }

  private String describeJobs(long elapsedMicros) {
    long sum = hosts.values().stream().mapToLong(host -> host.micros).sum();
    Table byHost = new Table("HOST", ">JOBS", ">TIME");
    hosts.forEach((name, host) -> byHost.cells(name, host.jobs, seconds(host.micros)));
    Table bySpeed = new Table(">SLOWEST", "HOST", "JOB");
    slowest.forEach(
        span -> bySpeed.cells(seconds(span.micros()), span.host, Text.shorten(span.name(), 80)));
    return String.format(
            Locale.ROOT,
            "The jobs add up to %s, which is %.1f times the build's time.\n",
            seconds(sum),
            sum / (double) Math.max(1, elapsedMicros))
        + byHost.render()
        + bySpeed.render()
        + (shipped == 0 ? "" : shipped + " shipped\n");
  }

  /** Lists the reasons, the commonest first. */
  private static String describe(Map<String, Long> byReason, String noun, String words) {
    return byReason.entrySet().stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .map(
            reason ->
                count(reason.getValue(), noun) + words + Text.printable(reason.getKey()) + "\n")
        .collect(joining());
  }

  private HostTotals host(String name) {
    return hosts.computeIfAbsent(name, unused -> new HostTotals(hosts.size() + 1));
  }

  private static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }

  private static String seconds(long micros) {
    return String.format(Locale.ROOT, "%.1f s", micros / 1e6);
  }
}
