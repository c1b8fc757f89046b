package org.jobd.jsh.cli.jobctl;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.report.Json;
import org.jobd.jsh.report.Table;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code jobctl slots}: counts the cluster's slots by job type. */
@Command(
    name = "slots",
    mixinStandardHelpOptions = true,
    description = "Count the slots of each job type, on the hosts that are up.")
final class SlotsCommand implements Jobctl.Subcommand {
  @Option(names = "-t", paramLabel = "TYPE", description = "Only this type's.")
  private String type = "";

  @Option(names = "--json", description = Json.OPTION_HELP)
  private boolean json;

  @Option(names = "--total", description = "Print one number, to give to make -j.")
  private boolean total;

  private record TypeTotals(String type, int hosts, long slots, long running, long free) {}

  @Override
  public void run(Cluster cluster, Caller caller) {
    Set<String> types = new TreeSet<>(JobTypes.BUILT_IN);
    List<HostRecord> up = new ArrayList<>();
    for (HostStatus host : cluster.hosts()) {
      HostRecord record = host.record();
      if (record != null) {
        types.addAll(record.types().keySet());
        if (host.takesJobs()) {
          up.add(record);
        }
      }
    }
    if (!type.isEmpty() && !types.contains(type)) {
      throw new UsageException(
          "unknown job type " + Text.quote(type) + "; use one of " + Text.abbreviateList(types));
    }
    List<TypeTotals> rows =
        types.stream()
            .filter(name -> type.isEmpty() || name.equals(type))
            .map(name -> row(name, up))
            .toList();
    if (total) {
      caller.out(
          (type.isEmpty() ? up.stream().mapToLong(HostRecord::slots).sum() : rows.get(0).slots)
              + "\n");
    } else {
      caller.out(json ? Json.array(rows, SlotsCommand::toJson) : table(rows));
    }
    caller.exit(0);
  }

  private static TypeTotals row(String type, List<HostRecord> up) {
    List<HostRecord> offering = up.stream().filter(host -> host.capacity(type) > 0).toList();
    return new TypeTotals(
        type,
        offering.size(),
        offering.stream().mapToLong(host -> host.capacity(type)).sum(),
        offering.stream()
            .mapToLong(host -> requireNonNull(host.types().get(type)).usedSlots())
            .sum(),
        offering.stream().mapToLong(host -> host.freeCapacity(type)).sum());
  }

  private static Json toJson(TypeTotals row) {
    return new Json()
        .put("type", row.type)
        .put("hosts", row.hosts)
        .put("slots", row.slots)
        .put("running", row.running)
        .put("free", row.free);
  }

  private static String table(List<TypeTotals> rows) {
    Table table = new Table("TYPE", ">HOSTS", ">SLOTS", ">RUNNING", ">FREE");
    rows.forEach(row -> table.cells(row.type, row.hosts, row.slots, row.running, row.free));
    return table.render();
  }
}
