package org.jobd.jsh.report;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jobd.jsh.host.HostAttributes;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;

/** Formats hosts as JSON, for jobctl and the web console. */
public final class HostViews {
  private HostViews() {}

  public static String json(List<HostStatus> hosts, QueueHealth queue) {
    return Json.array(hosts, host -> json(host, queue));
  }

  public static Json json(HostStatus host, QueueHealth queue) {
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

  public static Map<String, HostRecord.ItemUse> resourcesOf(@Nullable HostRecord record) {
    return record == null ? Map.of() : record.resources();
  }
}
