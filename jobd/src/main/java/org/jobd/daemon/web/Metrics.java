package org.jobd.daemon.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.text.Text;

/** Renders the Prometheus metrics for /metrics. docs/guides/monitoring.md lists them. */
final class Metrics {
  static final String CONTENT_TYPE = PrometheusTextFormatWriter.CONTENT_TYPE;

  private Metrics() {}

  static CompletableFuture<String> fetch(ConsoleData data) {
    var hosts = data.hosts();
    var queue = data.queueHealth();
    var jobs = data.ownJobs();
    var ended = data.ended();
    return CompletableFuture.allOf(hosts, queue, jobs, ended)
        .thenApply(unused -> render(hosts.join(), queue.join(), jobs.join().jobs(), ended.join()));
  }

  private static String render(
      List<HostStatus> hosts,
      QueueHealth queue,
      List<JobStatus> jobs,
      Map<JobStatus.State, Long> ended) {
    MetricSnapshots all =
        MetricSnapshots.of(
            states(hosts),
            perHost("jobd_host_slots", "Slots that the host offers.", hosts, HostRecord::slots),
            perHost("jobd_host_slots_busy", "Slots that are in use.", hosts, HostRecord::usedSlots),
            perHost(
                "jobd_host_load",
                "The load average over one minute.",
                hosts,
                host -> host.load().average()),
            perHost(
                "jobd_host_memory_free_bytes",
                "Memory that a new job could have.",
                hosts,
                host -> host.load().memoryFreeBytes()),
            perType(
                "jobd_type_slots",
                "Slots that the host offers to a job type.",
                hosts,
                HostRecord.TypeUse::slots),
            perType(
                "jobd_type_slots_busy",
                "Slots that a job type has in use.",
                hosts,
                HostRecord.TypeUse::usedSlots),
            roles(queue),
            lags(queue),
            live(jobs),
            ended(ended));
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    try {
      PrometheusTextFormatWriter.create().write(text, all);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString(UTF_8);
  }

  private static MetricSnapshot states(List<HostStatus> hosts) {
    GaugeSnapshot.Builder gauge =
        gauge("jobd_host_state", "1 for the state that the host is in, as this one sees it.");
    for (HostStatus host : hosts) {
      for (HostStatus.State state : HostStatus.State.values()) {
        add(gauge, host.state() == state ? 1 : 0, "host", host.name(), "state", Text.word(state));
      }
    }
    return gauge.build();
  }

  private static MetricSnapshot roles(QueueHealth queue) {
    GaugeSnapshot.Builder gauge =
        gauge(
            "jobd_controller_role",
            "1 for the role that the controller has, as this host sees it.");
    queue
        .controllers()
        .forEach(
            (host, controller) -> {
              for (QueueHealth.Role role : QueueHealth.Role.values()) {
                add(
                    gauge,
                    controller.role() == role ? 1 : 0,
                    "host",
                    host,
                    "role",
                    Text.word(role));
              }
            });
    return gauge.build();
  }

  private static MetricSnapshot lags(QueueHealth queue) {
    GaugeSnapshot.Builder gauge =
        gauge("jobd_controller_lag_entries", "Committed log entries that the controller lacks.");
    queue
        .controllers()
        .forEach(
            (host, controller) ->
                controller.lag().ifPresent(lag -> add(gauge, (double) lag, "host", host)));
    return gauge.build();
  }

  private static MetricSnapshot perHost(
      String name, String help, List<HostStatus> hosts, ToDoubleFunction<HostRecord> value) {
    GaugeSnapshot.Builder gauge = gauge(name, help);
    forEachRecord(hosts, (host, record) -> add(gauge, value.applyAsDouble(record), "host", host));
    return gauge.build();
  }

  private static MetricSnapshot perType(
      String name,
      String help,
      List<HostStatus> hosts,
      ToDoubleFunction<HostRecord.TypeUse> value) {
    GaugeSnapshot.Builder gauge = gauge(name, help);
    forEachRecord(
        hosts,
        (host, record) ->
            record
                .types()
                .forEach(
                    (type, use) ->
                        add(gauge, value.applyAsDouble(use), "host", host, "type", type)));
    return gauge.build();
  }

  private static void forEachRecord(List<HostStatus> hosts, BiConsumer<String, HostRecord> action) {
    for (HostStatus host : hosts) {
      HostRecord record = host.currentRecord();
      if (record != null) {
        action.accept(host.name(), record);
      }
    }
  }

  private static MetricSnapshot live(List<JobStatus> jobs) {
    GaugeSnapshot.Builder gauge =
        gauge("jobd_jobs", "Jobs that were submitted here and have not ended.");
    for (JobStatus.State state : List.of(JobStatus.State.QUEUED, JobStatus.State.RUNNING)) {
      add(
          gauge,
          (double) jobs.stream().filter(job -> job.state() == state).count(),
          "state",
          Text.word(state));
    }
    return gauge.build();
  }

  private static MetricSnapshot ended(Map<JobStatus.State, Long> counts) {
    CounterSnapshot.Builder counter =
        CounterSnapshot.builder()
            .name("jobd_jobs_ended")
            .help("Jobs that were submitted here and have ended.");
    Stream.of(JobStatus.State.values())
        .filter(JobStatus.State::hasEnded)
        .forEach(
            state ->
                counter.dataPoint(
                    CounterSnapshot.CounterDataPointSnapshot.builder()
                        .labels(Labels.of("state", Text.word(state)))
                        .value(counts.getOrDefault(state, 0L).doubleValue())
                        .build()));
    return counter.build();
  }

  private static GaugeSnapshot.Builder gauge(String name, String help) {
    return GaugeSnapshot.builder().name(name).help(help);
  }

  private static void add(GaugeSnapshot.Builder gauge, double value, String... labels) {
    gauge.dataPoint(
        GaugeSnapshot.GaugeDataPointSnapshot.builder()
            .labels(Labels.of(labels))
            .value(value)
            .build());
  }
}
