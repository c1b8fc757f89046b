package org.jobd.jsh.cli.slurm;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.slurm.Getopt;
import org.jobd.jsh.slurm.SlurmOption;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.HostNames;

/** sinfo: lists the hosts, as the nodes of a single partition. */
final class Sinfo {
  static final Getopt OPTIONS =
      new Getopt(
          """
      a=all M=clusters: d=dead e=exact o=format: O=Format: R=list-reasons l=long local noconvert N=Node n=nodes: h=noheader p=partition: r=responding S=sort: t=states: s=summarize v=verbose
      """);

  /**
   * The nodes on one line. Any partition that is asked for has all the hosts, since jobs may name
   * any.
   */
  private record Line(Optional<String> partition, List<NodeRow> nodes) {
    NodeRow first() {
      return nodes.get(0);
    }

    String names(Function<HostStatus, String> name) {
      return HostNames.foldByPrefix(nodes.stream().map(node -> name.apply(node.host())).toList());
    }

    /** Returns the smallest value, with a plus if there are larger ones. */
    String least(ToLongFunction<NodeRow> value) {
      LongSummaryStatistics values = nodes.stream().mapToLong(value).summaryStatistics();
      return values.getMin() + (values.getMax() > values.getMin() ? "+" : "");
    }

    /** Returns the allocated, idle, other and total number of something. */
    String counts(ToIntFunction<NodeRow> total, ToIntFunction<NodeRow> used) {
      int all = nodes.stream().mapToInt(total).sum();
      int allocated = nodes.stream().mapToInt(used).sum();
      int idle =
          nodes.stream()
              .filter(node -> node.state().takesJobs())
              .mapToInt(node -> total.applyAsInt(node) - used.applyAsInt(node))
              .sum();
      return allocated + "/" + idle + "/" + (all - allocated - idle) + "/" + all;
    }

    String nodeCounts() {
      return counts(node -> 1, node -> Math.min(1, node.usedCpus()));
    }
  }

  private static final Columns<Line> COLUMNS =
      new Columns<Line>()
          .add("P partition", "PARTITION", line -> line.partition.orElse(SlurmJob.CLUSTER + "*"))
          .add("R partitionname", "PARTITION", line -> line.partition.orElse(SlurmJob.CLUSTER))
          .add("V cluster", "CLUSTER", line -> SlurmJob.CLUSTER)
          .add("a available", "AVAIL", line -> "up")
          .add("l time", "TIMELIMIT", line -> "infinite")
          .add("L defaulttime", "DEFAULTTIME", line -> "n/a")
          .add("s size", "JOB_SIZE", line -> "1-infinite")
          .add("r root", "ROOT", line -> "no")
          .add("h oversubscribe", "OVERSUBSCRIBE", line -> "NO")
          .add("g groups", "GROUPS", line -> "all")
          .add("D nodes", "NODES", line -> line.nodes.size())
          .add("N nodelist", "NODELIST", line -> line.names(HostStatus::name))
          .add("n nodehost", "HOSTNAMES", line -> line.names(HostStatus::name))
          .add("o nodeaddr", "NODE_ADDR", line -> line.names(HostStatus::address))
          .add("t statecompact", "STATE", line -> line.first().state().shortName)
          .add("T statelong", "STATE", line -> line.first().state().longName)
          .add("E reason", "REASON", line -> line.first().reason())
          .add("u user", "USER", line -> "Unknown")
          .add("H timestamp", "TIMESTAMP", line -> "Unknown")
          .add("c cpus", "CPUS", line -> line.least(NodeRow::cpus))
          .add("X sockets", "SOCKETS", line -> line.least(NodeRow::cpus))
          .add("Y cores", "CORES", line -> 1)
          .add("Z threads", "THREADS", line -> 1)
          .add("z socketcorethread", "S:C:T", line -> line.least(NodeRow::cpus) + ":1:1")
          .add(
              "C cpusstate", "CPUS(A/I/O/T)", line -> line.counts(NodeRow::cpus, NodeRow::usedCpus))
          .add("F nodeaiot", "NODES(A/I/O/T)", Line::nodeCounts)
          .add(
              "A nodeai",
              "NODES(A/I)",
              line -> line.nodeCounts().replaceFirst("/[0-9]+/[0-9]+$", ""))
          .add("m memory", "MEMORY", line -> line.least(NodeRow::memoryMegabytes))
          .add("e freemem", "FREE_MEM", line -> line.least(NodeRow::freeMegabytes))
          .add(
              "allocmem",
              "ALLOCMEM",
              line -> line.least(node -> node.memoryMegabytes() - node.freeMegabytes()))
          .add("O cpusload", "CPU_LOAD", line -> line.first().load())
          .add("G gres", "GRES", line -> line.first().gres(HostRecord.ItemUse::items))
          .add("gresused", "GRES_USED", line -> line.first().gres(HostRecord.ItemUse::used))
          .add("f features", "AVAIL_FEATURES", line -> line.first().features())
          .add("b features_act", "ACTIVE_FEATURES", line -> line.first().features())
          .add("d disk", "TMP_DISK", line -> 0)
          .add("w weight", "WEIGHT", line -> 1);

  /** Nodes share a line even if they differ in these fields. */
  private static final Pattern SUMMED = Pattern.compile("NODES.*|NODELIST|CPUS\\(.*");

  /** Likewise, but not under {@code --exact}. */
  private static final Pattern RANGED =
      Pattern.compile("CPUS|SOCKETS|S:C:T|MEMORY|FREE_MEM|ALLOCMEM");

  private Sinfo() {}

  static void run(SlurmCall call) {
    call.requireNoOperands();
    SlurmOptions options = call.options();
    List<NodeRow> nodes =
        call.cluster().hosts().stream().map(NodeRow::new).filter(filter(options)).toList();
    Optional<String> partition =
        options
            .last("partition")
            .flatMap(names -> names.items().stream().findFirst())
            .map(name -> new Bytes(name).toString())
            .filter(name -> !name.equals(SlurmJob.CLUSTER));
    int nameWidth =
        1
            + Math.max(
                "NODELIST".length(),
                nodes.stream().mapToInt(node -> node.host().name().length()).max().orElse(0));
    List<Columns.Column<Line>> columns =
        COLUMNS.chosenBy(call, defaultFormat(options).replace("#N", nameWidth + "N"));
    Map<List<String>, List<NodeRow>> groups = new LinkedHashMap<>();
    for (NodeRow node :
        options.has("Node")
            ? nodes
            : nodes.stream().sorted(Comparator.comparing(NodeRow::state)).toList()) {
      List<String> key =
          options.has("Node")
              ? List.of(node.host().name())
              : columns.stream()
                  .map(Columns.Column::field)
                  .filter(
                      field ->
                          !SUMMED.matcher(field.heading()).matches()
                              && (options.has("exact")
                                  || !RANGED.matcher(field.heading()).matches()))
                  .map(field -> field.of(new Line(partition, List.of(node))))
                  .toList();
      groups.computeIfAbsent(key, unused -> new ArrayList<>()).add(node);
    }
    List<Line> lines =
        groups.values().stream()
            .map(
                group ->
                    new Line(
                        partition, nodes.stream().filter(Set.copyOf(group)::contains).toList()))
            .sorted(COLUMNS.order(options))
            .toList();
    call.finish(Columns.render(columns, lines, options));
  }

  private static String defaultFormat(SlurmOptions options) {
    if (options.has("summarize")) {
      return "%9P %.5a %.10l %.16F %N";
    } else if (options.has("Node")) {
      return options.has("long")
          ? "%#N %.6D %.9P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"
          : "%#N %.6D %.9P %6t";
    } else if (options.has("list-reasons")) {
      return "%20E %9u %19H %N";
    }
    return options.has("long")
        ? "%9P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N"
        : "%9P %.5a %.10l %.6D %.6t %N";
  }

  private static Predicate<NodeRow> filter(SlurmOptions options) {
    Optional<Set<String>> names = options.last("nodes").map(SlurmOption::hosts);
    List<String> states = options.last("states").map(SlurmOption::items).orElse(List.of("all"));
    return node ->
        names.map(named -> named.contains(node.host().name())).orElse(true)
            && states.stream().anyMatch(node.state()::isNamed)
            && !(options.has("list-reasons") && node.state().takesJobs())
            && !options.has(node.state() == NodeRow.State.DOWN ? "responding" : "dead");
  }
}
