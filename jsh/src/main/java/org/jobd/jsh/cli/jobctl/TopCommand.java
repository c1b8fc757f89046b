package org.jobd.jsh.cli.jobctl;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.report.JobViews;
import org.jobd.jsh.report.Table;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Text;
import picocli.CommandLine.Command;

/** {@code jobctl top}: a live display of hosts and jobs. */
@Command(
    name = "top",
    mixinStandardHelpOptions = true,
    description =
        "Watch the hosts, their slots and the jobs, until q. Off a terminal, print them once.")
final class TopCommand implements Jobctl.Subcommand {
  private static final int BAR_WIDTH = 20;
  private static final int DEFAULT_ROWS = 24;
  private static final int MIN_WIDTH = 10;

  /** The rough width of a job's row without its command and note, which share the other columns. */
  private static final int FIXED_WIDTH = 56;

  @Override
  public void run(Cluster cluster, Caller caller) {
    Query query = Query.forJobsOf(Query.Verb.LIST, caller.requester(), "", 0);
    if (caller.invocation().stdio().stdout() == Invocation.FileKind.TERMINAL) {
      caller.display(
          (window, show) ->
              cluster.askAll(
                  query,
                  reply ->
                      show.accept(
                          lines(
                              cluster.hosts(),
                              reply,
                              window.rows() > 0 ? window.rows() - 1 : DEFAULT_ROWS,
                              window.columns() > MIN_WIDTH
                                  ? window.columns()
                                  : Integer.MAX_VALUE))));
    } else {
      cluster.askAll(
          query,
          reply -> {
            caller.out(
                String.join(
                        "\n", lines(cluster.hosts(), reply, Integer.MAX_VALUE, Integer.MAX_VALUE))
                    + "\n");
            caller.exit(0);
          });
    }
  }

  /** Returns the lines of one screen. If not everything fits, the hosts get half of the rows. */
  static List<String> lines(List<HostStatus> hosts, Reply reply, int rows, int columns) {
    int commandWidth =
        Math.max(MIN_WIDTH, Math.min(JobViews.COMMAND_WIDTH, (columns - FIXED_WIDTH) / 2));
    List<JobStatus> jobs =
        reply.jobs().stream()
            .sorted(Comparator.comparing(job -> job.state() != JobStatus.State.RUNNING))
            .toList();
    List<String> lines =
        new ArrayList<>(List.of(summary(hosts, jobs), Text.printable(reply.error().orElse(""))));
    lines.addAll(
        truncateTable(
            hostTable(hosts), Math.max((rows - 3) / 2, rows - 4 - jobs.size()), hosts.size()));
    lines.add("");
    lines.addAll(
        truncateTable(
            JobViews.queue(jobs.subList(0, Math.min(jobs.size(), Math.max(0, rows))), commandWidth),
            rows - lines.size(),
            jobs.size()));
    return lines.stream()
        .limit(Math.max(1, rows))
        .map(line -> Text.shorten(line, columns))
        .toList();
  }

  private static List<String> truncateTable(String table, int rows, int items) {
    int shown = Math.max(1, rows - 1);
    return items < rows
        ? table.lines().toList()
        : Stream.concat(
                table.lines().limit(shown), Stream.of("and " + (items + 1 - shown) + " more"))
            .toList();
  }

  private static String summary(List<HostStatus> hosts, List<JobStatus> jobs) {
    List<HostRecord> live =
        hosts.stream()
            .filter(HostStatus::isReachable)
            .map(HostStatus::record)
            .filter(Objects::nonNull)
            .toList();
    long running = jobs.stream().filter(job -> job.state() == JobStatus.State.RUNNING).count();
    return live.size()
        + " of "
        + hosts.size()
        + " hosts answer, "
        + live.stream().mapToLong(HostRecord::usedSlots).sum()
        + " of "
        + live.stream().mapToLong(HostRecord::slots).sum()
        + " slots busy, "
        + running
        + " running, "
        + (jobs.size() - running)
        + " queued";
  }

  private static String hostTable(List<HostStatus> hosts) {
    Table table = new Table("HOST", "STATE", "SLOTS", "", ">LOAD", ">FREE", "NOTE");
    for (HostStatus host : hosts) {
      HostRecord record = host.currentRecord();
      table.cells(host.name(), Text.word(host.state()));
      if (record == null) {
        table.cells("-", "", "-", "-");
      } else {
        table.cells(
            bar(record),
            record.usedSlots() + "/" + record.slots(),
            String.format(Locale.ROOT, "%.2f", record.load().average()),
            Text.size(record.load().memoryFreeBytes()));
      }
      table.cells(host.reason());
    }
    return table.render();
  }

  private static String bar(HostRecord record) {
    int width = Math.min(BAR_WIDTH, record.slots());
    int filled =
        Math.min(
            width,
            (int) Math.ceil(width * (double) record.usedSlots() / Math.max(1, record.slots())));
    return "[" + "#".repeat(filled) + ".".repeat(width - filled) + "]";
  }
}
