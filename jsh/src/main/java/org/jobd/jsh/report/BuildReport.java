package org.jobd.jsh.report;

import static java.util.stream.Collectors.joining;

import java.util.BitSet;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jobd.jsh.text.Text;

/** Statistics on a build's jobs: a summary per host, and a trace in Chrome's trace event format. */
public final class BuildReport {
  private static final int MAX_REASONS = 20;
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
      String outcome) {}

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
  private long inPlace;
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
    host(span.host).micros += span.endMicros - span.startMicros;
  }

  public void addInPlace() {
    inPlace++;
  }

  public void addShipped() {
    shipped++;
  }

  public boolean hasShipped() {
    return shipped > 0;
  }

  /** Counts a compile that could not be shipped, under its reason. */
  public void addNotShipped(String why) {
    notShippedByReason.merge(
        notShippedByReason.size() < MAX_REASONS || notShippedByReason.containsKey(why)
            ? why
            : "other reasons",
        1L,
        Long::sum);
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
            .put("name", span.target.isEmpty() ? span.command : span.target)
            .put("cat", span.type)
            .put("ph", "X")
            .put("ts", span.startMicros)
            .put("dur", span.endMicros - span.startMicros)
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
    if (jobs == 0 && notShippedByReason.isEmpty()) {
      return "";
    }
    Table table = new Table("HOST", ">JOBS", ">TIME");
    hosts.forEach((name, host) -> table.cells(name, host.jobs, seconds(host.micros)));
    return "jmake: "
        + count(jobs, "job")
        + " in "
        + seconds(elapsedMicros)
        + ", and "
        + count(inPlace, "line")
        + " run in place\n"
        + table.render().indent(2)
        + (shipped == 0 ? "" : "  " + shipped + " shipped\n")
        + notShippedByReason.entrySet().stream()
            .map(
                reason ->
                    "  "
                        + count(reason.getValue(), "job")
                        + " not shipped: "
                        + Text.printable(reason.getKey())
                        + "\n")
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
