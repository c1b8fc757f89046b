package org.jobd.daemon.web;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.text.Durations;
import org.jobd.jsh.text.Text;

/** Words what is wrong with the hosts, for the top of every page. */
final class Alerts {
  /** More hosts than this with one kind of fault share one alert. */
  private static final int MAX_SINGLE = 3;

  private Alerts() {}

  static List<String> of(List<HostStatus> hosts, QueueHealth queue) {
    return Stream.of(
            noCapacity(hosts),
            about(hosts, "do not answer", Alerts::silence),
            queue.problems().stream(),
            about(hosts, "have a script that fails", Alerts::scriptError),
            about(hosts, "have a clock that differs from this host's", Alerts::skew))
        .flatMap(alerts -> alerts)
        .toList();
  }

  private static Stream<String> noCapacity(List<HostStatus> hosts) {
    if (hosts.stream().anyMatch(HostStatus::takesJobs)) {
      return Stream.of();
    }
    boolean isAnyDrained =
        hosts.stream().anyMatch(host -> host.state() == HostStatus.State.DRAINING);
    return Stream.of(
        "No host takes jobs." + (isAnyDrained ? " Run `jobctl resume` on a drained one." : ""));
  }

  private static Stream<String> about(
      List<HostStatus> hosts, String ofMany, Function<HostStatus, Optional<String>> fault) {
    List<HostStatus> faulty = hosts.stream().filter(host -> fault.apply(host).isPresent()).toList();
    return faulty.size() <= MAX_SINGLE
        ? faulty.stream().flatMap(host -> fault.apply(host).stream())
        : Stream.of(
            "%d hosts %s: %s. Each one's page says more."
                .formatted(
                    faulty.size(),
                    ofMany,
                    Text.abbreviateList(faulty.stream().map(HostStatus::name).toList())));
  }

  /** Returns all that is wrong with one host. */
  static List<String> of(HostStatus host) {
    return Stream.of(silence(host), scriptError(host), skew(host))
        .flatMap(Optional::stream)
        .toList();
  }

  private static Optional<String> silence(HostStatus host) {
    return host.isReachable()
        ? Optional.empty()
        : Optional.of(
            "%s is %s (%s). The jobs and builds that it keeps are missing here until it is back."
                .formatted(host.name(), Text.word(host.state()), host.reason()));
  }

  private static Optional<String> scriptError(HostStatus host) {
    return Optional.ofNullable(host.currentRecord())
        .map(HostRecord::attributes)
        .flatMap(attributes -> attributes.scriptError())
        .map(error -> host.name() + ": " + error);
  }

  private static Optional<String> skew(HostStatus host) {
    long millis = host.clockSkewMillis();
    return host.currentRecord() == null || Math.abs(millis) < HostStatus.SKEW_WARNING_MILLIS
        ? Optional.empty()
        : Optional.of(
            "The clock of %s is %s %s. Times here allow for that, but make does not; run NTP."
                .formatted(
                    host.name(),
                    Durations.format(Math.abs(millis)),
                    millis > 0 ? "ahead" : "behind"));
  }
}
