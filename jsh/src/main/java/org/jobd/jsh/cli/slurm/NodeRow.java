package org.jobd.jsh.cli.slurm;

import static java.util.stream.Collectors.joining;

import java.util.Locale;
import java.util.Optional;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.text.Text;

/** A host, in the terms that Slurm has for a node. Its slots are its CPUs. */
record NodeRow(HostStatus host) {
  /** A node's state, with its short and its long name. */
  enum State {
    MIXED("mix", "mixed"),
    ALLOCATED("alloc", "allocated"),
    IDLE("idle", "idle"),
    DRAINING("drng", "draining"),
    DRAINED("drain", "drained"),
    DOWN("down*", "down*");

    final String shortName;
    final String longName;

    State(String shortName, String longName) {
      this.shortName = shortName;
      this.longName = longName;
    }

    boolean takesJobs() {
      return compareTo(IDLE) <= 0;
    }

    boolean isNamed(String word) {
      return Stream.of("all", shortName.replace("*", ""), name()).anyMatch(word::equalsIgnoreCase)
          || (this == DRAINING && word.equalsIgnoreCase("drain"))
          || (this == MIXED && ALLOCATED.isNamed(word));
    }
  }

  private Optional<HostRecord> record() {
    return Optional.ofNullable(host.record());
  }

  State state() {
    if (!host.isReachable()) {
      return State.DOWN;
    }
    if (!host.takesJobs()) {
      return usedCpus() > 0 ? State.DRAINING : State.DRAINED;
    }
    return usedCpus() == 0 ? State.IDLE : usedCpus() < cpus() ? State.MIXED : State.ALLOCATED;
  }

  int cpus() {
    return record().map(HostRecord::slots).orElse(0);
  }

  int usedCpus() {
    return host.isReachable() ? Math.min(cpus(), record().map(HostRecord::usedSlots).orElse(0)) : 0;
  }

  long memoryMegabytes() {
    return record().map(known -> known.load().memoryTotalBytes() >> 20).orElse(0L);
  }

  long freeMegabytes() {
    return record().map(known -> known.load().memoryFreeBytes() >> 20).orElse(0L);
  }

  String load() {
    return String.format(
        Locale.ROOT, "%.2f", record().map(known -> known.load().average()).orElse(0f));
  }

  String features() {
    return list(record().stream().flatMap(known -> known.attributes().labels().keySet().stream()));
  }

  String gres(ToIntFunction<HostRecord.ItemUse> count) {
    return list(
        record().stream()
            .flatMap(known -> known.resources().entrySet().stream())
            .map(resource -> resource.getKey() + ":" + count.applyAsInt(resource.getValue())));
  }

  private static String list(Stream<String> items) {
    String text = items.sorted().collect(joining(","));
    return text.isEmpty() ? "(null)" : text;
  }

  String reason() {
    return state().takesJobs()
        ? "none"
        : host.reason().isEmpty() ? Text.word(host.state()) : host.reason();
  }
}
