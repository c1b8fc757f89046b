package org.jobd.jsh.job;

import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.resource.HostShare;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.HostNames;

/** Slurm's environment variables for one attempt at a task. */
public final class SlurmVariables {
  /** A job that submits another must not pass these on. */
  private static final Pattern OF_ONE_JOB =
      Pattern.compile(
          "SLURMD_NODENAME|SLURM_(JOB_?ID|(JOB|ARRAY|STEP|SUBMIT|MEM_PER|GPUS|CLUSTER)_?[A-Z_]*|NTASKS(_PER_NODE)?|NPROCS"
              + "|CPUS_(PER_TASK|ON_NODE)|N?NODE(S|LIST|ID)|TASKS_PER_NODE|(PROC|LOCAL)ID|GTIDS|RESTART_COUNT)");

  private static final Pattern REPEATED = Pattern.compile("([0-9]{1,6})(?:\\(x([0-9]{1,5})\\))?");

  private Environment environment;

  private SlurmVariables(Environment environment) {
    this.environment = environment;
  }

  public static Environment without(Environment environment) {
    return environment.without(
        name -> name.startsWith("SLURM") && OF_ONE_JOB.matcher(name).matches());
  }

  /** The task's hosts are given with their ranks, and with the slots that it has on each. */
  static Environment add(
      Environment environment,
      String id,
      BatchSpec spec,
      TaskStatus task,
      List<HostShare> ranks,
      ToIntFunction<HostShare> cpus) {
    SlurmVariables variables = new SlurmVariables(environment);
    variables.addJob(id, spec, task);
    if (spec.array().isArray()) {
      variables.addArray(id, spec, task);
    }
    if (!ranks.isEmpty()) {
      variables.addHosts(ranks, cpus);
    }
    return variables.environment;
  }

  private void addJob(String id, BatchSpec spec, TaskStatus task) {
    SlurmJob job = spec.slurm().orElseThrow();
    ResourceRequest resources = spec.constraints().resources();
    set("JOB_ID", spec.slurmTaskId(id, task.ordinal()));
    set("JOBID", spec.slurmTaskId(id, task.ordinal()));
    environment = environment.with("SLURM_JOB_NAME", job.name());
    set("JOB_USER", spec.constraints().user());
    set("JOB_UID", job.uid());
    set("JOB_PARTITION", job.partition());
    set("SUBMIT_HOST", id.substring(id.indexOf('@') + 1));
    Optional.ofNullable(job.labels().get("account"))
        .ifPresent(account -> set("JOB_ACCOUNT", account));
    Optional.ofNullable(job.labels().get("qos")).ifPresent(qos -> set("JOB_QOS", qos));
    job.id().ifPresent(unused -> set("CLUSTER_NAME", SlurmJob.CLUSTER));
    setUnlessZero("NTASKS", job.tasks());
    setUnlessZero("NPROCS", job.tasks());
    setUnlessZero("CPUS_PER_TASK", job.cpusPerTask());
    setUnlessZero("NTASKS_PER_NODE", job.tasksPerNode());
    setUnlessZero("GPUS_PER_TASK", job.gpusPerTask());
    setUnlessZero("MEM_PER_CPU", job.memoryPerCpuBytes() >> 20);
    setUnlessZero("MEM_PER_NODE", job.memoryPerCpuBytes() > 0 ? 0 : resources.memoryBytes() >> 20);
    setUnlessZero("GPUS_ON_NODE", resources.items().getOrDefault("gpu", 0));
    setUnlessZero("RESTART_COUNT", task.attempts() - 1L);
    // Open MPI would take SLURM_JOBID as a sign that Slurm can start its ranks.
    for (String name :
        List.of(
            "OMPI_MCA_ras",
            "OMPI_MCA_plm",
            "OMPI_MCA_ess",
            "OMPI_MCA_schizo",
            "PRTE_MCA_ras",
            "PRTE_MCA_plm")) {
      environment = environment.has(name) ? environment : environment.with(name, "^slurm");
    }
  }

  private void addArray(String id, BatchSpec spec, TaskStatus task) {
    List<ArraySpec.Range> ranges = spec.array().ranges();
    set("ARRAY_JOB_ID", spec.slurmJobId(id));
    set("ARRAY_TASK_ID", task.label());
    set("ARRAY_TASK_COUNT", spec.tasks());
    set("ARRAY_TASK_MIN", ranges.stream().mapToInt(ArraySpec.Range::first).min().orElseThrow());
    set(
        "ARRAY_TASK_MAX",
        ranges.stream()
            .mapToInt(range -> range.first() + (range.count() - 1) * range.step())
            .max()
            .orElseThrow());
    set("ARRAY_TASK_STEP", ranges.size() == 1 ? ranges.get(0).step() : 1);
  }

  private void addHosts(List<HostShare> ranks, ToIntFunction<HostShare> cpus) {
    String hosts = HostNames.foldByPrefix(ranks.stream().map(HostShare::host).toList());
    set("JOB_NODELIST", hosts);
    set("NODELIST", hosts);
    set("JOB_NUM_NODES", ranks.size());
    set("NNODES", ranks.size());
    set("TASKS_PER_NODE", compress(ranks.stream().map(HostShare::ranks).toList()));
    set("JOB_CPUS_PER_NODE", compress(ranks.stream().map(cpus::applyAsInt).toList()));
    set("CPUS_ON_NODE", cpus.applyAsInt(ranks.get(0)));
    Stream.of("NODEID", "PROCID", "LOCALID", "GTIDS").forEach(name -> set(name, 0));
    environment = environment.with("SLURMD_NODENAME", ranks.get(0).host());
  }

  private void set(String name, Object value) {
    environment = environment.with("SLURM_" + name, value.toString());
  }

  private void setUnlessZero(String name, long value) {
    if (value != 0) {
      set(name, value);
    }
  }

  /** Writes a number for each host as Slurm does: 4, 4, 1 becomes {@code 4(x2),1}. */
  public static String compress(List<Integer> counts) {
    StringJoiner text = new StringJoiner(",");
    for (int first = 0, end; first < counts.size(); first = end) {
      for (end = first; end < counts.size() && counts.get(end).equals(counts.get(first)); ) {
        end++;
      }
      text.add(counts.get(first) + (end - first > 1 ? "(x" + (end - first) + ")" : ""));
    }
    return text.toString();
  }

  /** Reads what {@link #compress} has written. */
  public static List<Integer> expand(String text) {
    return REPEATED
        .matcher(text)
        .results()
        .flatMap(
            run ->
                Collections.nCopies(
                    run.group(2) == null ? 1 : Integer.parseInt(run.group(2)),
                    Integer.parseInt(run.group(1)))
                    .stream())
        .limit(HostNames.MAX_HOSTS)
        .toList();
  }
}
