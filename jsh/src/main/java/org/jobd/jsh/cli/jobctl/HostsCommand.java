package org.jobd.jsh.cli.jobctl;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.host.HostAttributes;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.host.ViewSupport;
import org.jobd.jsh.report.HostViews;
import org.jobd.jsh.report.Json;
import org.jobd.jsh.report.Table;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code jobctl hosts}: lists the hosts, as a table or as JSON. */
@Command(
    name = "hosts",
    mixinStandardHelpOptions = true,
    description = "List the hosts, with their state, slots, load, free memory and clock.")
final class HostsCommand implements Jobctl.Subcommand {

  @Option(names = "--json", description = Json.OPTION_HELP)
  private boolean json;

  @Override
  public void run(Cluster cluster, Caller caller) {
    List<HostStatus> hosts = cluster.hosts();
    QueueHealth queue = cluster.queueHealth();
    caller.out(json ? HostViews.json(hosts, queue) : table(hosts, queue));
    queue.problems().forEach(problem -> caller.printError("jobctl", problem));
    cluster.configError().ifPresent(error -> caller.printError("jobctl", error));
    caller.exit(0);
  }

  private static String table(List<HostStatus> hosts, QueueHealth queue) {
    Table table =
        new Table(
            "HOST", "ADDRESS", "STATE", ">RUNNING", ">SLOTS", ">LOAD", ">FREE", ">CLOCK", "NOTE");
    for (HostStatus host : hosts) {
      HostRecord record = host.currentRecord();
      table.cells(host.name(), host.address(), Text.word(host.state()));
      if (record == null) {
        table.cells("-", "-", "-", "-", "-");
      } else {
        String load = String.format(Locale.ROOT, "%.2f", record.load().average());
        table.cells(
            record.usedSlots(), record.slots(), load, Text.size(record.load().memoryFreeBytes()));
        table.cells(
            String.format(
                Locale.ROOT, "%+.1fs", Math.round(host.clockSkewMillis() / 100.0) / 10.0));
      }
      table.cells(note(host, record, queue));
    }
    return table.render();
  }

  private static String note(HostStatus host, @Nullable HostRecord record, QueueHealth queue) {
    HostAttributes attributes = record == null ? HostAttributes.NONE : record.attributes();
    String attributeText =
        Stream.of(attributes.labels(), attributes.metrics())
            .flatMap(values -> values.entrySet().stream())
            .map(
                attribute ->
                    attribute.getKey()
                        + "="
                        + (attribute.getValue().isEmpty() ? "?" : attribute.getValue()))
            .collect(joining(" "));
    boolean skewed =
        record != null && Math.abs(host.clockSkewMillis()) >= HostStatus.SKEW_WARNING_MILLIS;
    return Stream.of(
            host.reason(),
            queue.of(host.name()).map(QueueHealth.Controller::describe).orElse(""),
            HostViews.resourcesOf(record).entrySet().stream()
                .map(
                    resource ->
                        resource.getKey()
                            + " "
                            + resource.getValue().used()
                            + "/"
                            + resource.getValue().items()
                            + " in use")
                .collect(joining(", ")),
            attributeText,
            attributes.scriptError().orElse(""),
            record == null || record.views().status() == ViewSupport.Status.DISABLED
                ? ""
                : record.views().error().map(error -> "no views: " + error).orElse(""),
            skewed ? "its clock differs, which misleads make; run NTP on both" : "")
        .filter(part -> !part.isEmpty())
        .collect(joining("; "));
  }
}
