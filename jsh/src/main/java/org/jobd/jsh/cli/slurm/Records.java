package org.jobd.jsh.cli.slurm;

import java.util.ArrayList;
import java.util.List;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.slurm.SlurmTimes;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.text.HostNames;

/**
 * The records that {@code scontrol show} prints, as lines of KEY=VALUE. They have those of Slurm's
 * keys that mean something here, in Slurm's order.
 */
final class Records {
  private static final String NULL = "(null)";
  private static final String UNKNOWN = "Unknown";

  private Records() {}

  static List<String> job(JobRow row) {
    JobDetail job = row.job();
    List<String> lines =
        new ArrayList<>(
            List.of(
                "JobId=%s %sJobName=%s"
                    .formatted(
                        row.rawId(),
                        row.arrayTaskId()
                            .map(
                                index ->
                                    "ArrayJobId="
                                        + row.arrayJobId()
                                        + " ArrayTaskId="
                                        + index
                                        + " ")
                            .orElse(""),
                        row.name()),
                "UserId=%s(%s)".formatted(row.user(), row.uid()),
                "Priority=%s Nice=%s Account=%s QOS=%s"
                    .formatted(
                        row.resources().priority(),
                        -row.resources().priority(),
                        row.label("account").orElse(NULL),
                        row.label("qos").orElse(NULL)),
                "JobState=%s Reason=%s Dependency=%s"
                    .formatted(row.state(), row.reason(), row.dependencies().orElse(NULL)),
                "Restarts=%s BatchFlag=1 ExitCode=%s"
                    .formatted(
                        row.task().map(task -> Math.max(0, task.attempts() - 1)).orElse(0),
                        row.exitCode()),
                "RunTime=%s TimeLimit=%s"
                    .formatted(
                        SlurmTimes.formatLength(row.elapsedMillis()),
                        row.limitMillis().map(SlurmTimes::formatLength).orElse("UNLIMITED")),
                "SubmitTime=" + SlurmTimes.formatPoint(row.submittedMillis()),
                "StartTime=%s EndTime=%s"
                    .formatted(
                        row.startMillis().map(SlurmTimes::formatPoint).orElse(UNKNOWN),
                        row.expectedEndMillis().map(SlurmTimes::formatPoint).orElse(UNKNOWN)),
                "Partition=" + row.partition(),
                "ReqNodeList="
                    + (row.spec().constraints().hosts().isEmpty()
                        ? NULL
                        : HostNames.foldByPrefix(row.spec().constraints().hosts())),
                "NodeList=" + HostNames.foldByPrefix(row.hosts())));
    row.hosts().stream().findFirst().ifPresent(host -> lines.add("BatchHost=" + host));
    lines.add(
        "NumNodes=%s NumCPUs=%s NumTasks=%s CPUs/Task=%s"
            .formatted(
                row.hostCount(), row.cpus(), row.tasks(), Math.max(1, row.cpus() / row.tasks())));
    lines.add("TRES=" + row.tres());
    lines.add(
        (row.spec().slurm().filter(slurm -> slurm.memoryPerCpuBytes() > 0).isPresent()
                ? "MinMemoryCPU="
                : "MinMemoryNode=")
            + JobRow.size(row.memoryBytes()));
    lines.add("Command=" + row.command().orElse(NULL));
    lines.add("WorkDir=" + row.directory());
    row.label("comment").ifPresent(comment -> lines.add("Comment=" + comment));
    if (!job.outputs().equals(OutputFiles.NONE)) {
      String host = row.hosts().stream().findFirst().orElse("%N");
      lines.add("StdErr=" + job.path(job.outputs().stderr(), row.ordinal(), host));
      lines.add("StdOut=" + job.path(job.outputs().stdout(), row.ordinal(), host));
    }
    row.gres().ifPresent(gres -> lines.add("TresPerNode=" + gres));
    return lines;
  }

  static List<String> node(NodeRow node) {
    String state =
        switch (node.state()) {
          case DRAINING -> "MIXED+DRAIN";
          case DRAINED -> "IDLE+DRAIN";
          case DOWN -> "DOWN+NOT_RESPONDING";
          default -> node.state().name();
        };
    List<String> lines =
        new ArrayList<>(
            List.of(
                "NodeName=" + node.host().name(),
                "CPUAlloc=%s CPUEfctv=%s CPUTot=%s CPULoad=%s"
                    .formatted(node.usedCpus(), node.cpus(), node.cpus(), node.load()),
                "AvailableFeatures=" + node.features(),
                "ActiveFeatures=" + node.features(),
                "Gres=" + node.gres(HostRecord.ItemUse::items),
                "NodeAddr=%s NodeHostName=%s".formatted(node.host().address(), node.host().name()),
                "RealMemory=%s AllocMem=%s FreeMem=%s"
                    .formatted(
                        node.memoryMegabytes(),
                        node.memoryMegabytes() - node.freeMegabytes(),
                        node.freeMegabytes()),
                "State=" + state,
                "Partitions=" + SlurmJob.CLUSTER));
    if (!node.state().takesJobs()) {
      lines.add("Reason=" + node.reason());
    }
    return lines;
  }

  static List<String> partition(List<HostStatus> hosts) {
    return List.of(
        "PartitionName=" + SlurmJob.CLUSTER,
        "AllocNodes=ALL Default=YES",
        "DefaultTime=NONE",
        "MaxNodes=UNLIMITED MaxTime=UNLIMITED",
        "Nodes=" + HostNames.foldByPrefix(hosts.stream().map(HostStatus::name).toList()),
        "State=UP TotalCPUs=%s TotalNodes=%s"
            .formatted(
                hosts.stream().mapToInt(host -> new NodeRow(host).cpus()).sum(), hosts.size()));
  }
}
