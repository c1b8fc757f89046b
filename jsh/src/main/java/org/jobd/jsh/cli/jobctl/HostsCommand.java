package org.jobd.jsh.cli.jobctl;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.host.HostAttributes;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.host.ViewSupport;
import org.jobd.jsh.report.Json;
import org.jobd.jsh.report.Table;
import org.jobd.jsh.resource.Requirement;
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
  static final long SKEW_WARNING_MILLIS = 1000;

  @Option(names = "--json", description = Json.OPTION_HELP)
  private boolean json;

  @Override
  public void run(Cluster cluster, Caller caller) {
    List<HostStatus> hosts = cluster.hosts();
    QueueHealth queue = cluster.queueHealth();
    caller.out(json ? JsonDocuments.hosts(hosts, queue) : table(hosts, queue));
    queue.problems().forEach(problem -> caller.printError("jobctl", problem));
    cluster.configError().ifPresent(error -> caller.printError("jobctl", error));
    caller.exit(0);
  }

  static Json toJson(HostStatus host, QueueHealth queue) {
    Optional<QueueHealth.Controller> controller = queue.of(host.name());
    OptionalLong lag = controller.map(QueueHealth.Controller::lag).orElse(OptionalLong.empty());
    HostRecord record = host.currentRecord();
    Json types = new Json();
    if (record != null) {
      record
          .types()
          .forEach(
              (name, use) ->
                  types.put(
                      name,
                      new Json()
                          .put("slots", use.slots())
                          .put("running", use.usedSlots())
                          .put("memory_bytes", use.memoryBytes())));
    }
    HostAttributes attributes = record == null ? HostAttributes.NONE : record.attributes();
    Json labels = new Json();
    attributes.labels().forEach(labels::put);
    Json metrics = new Json();
    attributes
        .metrics()
        .forEach(
            (name, value) -> {
              boolean known = Requirement.NUMBER.matcher(value).matches();
              metrics.putOrNull(name, known, new BigDecimal(known ? value : "0"));
            });
    Json resources = new Json();
    resourcesOf(record)
        .forEach(
            (name, use) ->
                resources.put(name, new Json().put("items", use.items()).put("used", use.used())));
    HostRecord.Load load =
        record == null ? new HostRecord.Load(0, 0, 0, 0, 0, 0, 0) : record.load();
    return new Json()
        .put("name", host.name())
        .put("address", host.address())
        .put("state", Text.word(host.state()))
        .putOrNull("reason", host.reason())
        .put("slots", record == null ? 0 : record.slots())
        .put("running", record == null ? 0 : record.usedSlots())
        .put("cpus", load.cpus())
        .put("speed", load.speed())
        .put("load", load.average())
        .put("memory_free_bytes", load.memoryFreeBytes())
        .put("memory_total_bytes", load.memoryTotalBytes())
        .put("clock_skew_seconds", host.clockSkewMillis() / 1000.0)
        .put("types", types)
        .put("resources", resources)
        .put("views", record != null && record.views().error().isEmpty())
        .putOrNull("view_trouble", record == null ? "" : record.views().error().orElse(""))
        .put("labels", labels)
        .put("metrics", metrics)
        .putOrNull("script_trouble", attributes.scriptError().orElse(""))
        .putOrNull("controller", controller.map(one -> Text.word(one.role())).orElse(""))
        .putOrNull("controller_lag", lag.isPresent(), lag.orElse(0));
  }

  private static Map<String, HostRecord.ItemUse> resourcesOf(@Nullable HostRecord record) {
    return record == null ? Map.of() : record.resources();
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
    boolean skewed = record != null && Math.abs(host.clockSkewMillis()) >= SKEW_WARNING_MILLIS;
    return Stream.of(
            host.reason(),
            queue.of(host.name()).map(QueueHealth.Controller::describe).orElse(""),
            resourcesOf(record).entrySet().stream()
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
