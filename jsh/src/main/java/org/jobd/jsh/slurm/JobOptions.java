package org.jobd.jsh.slurm;

import static java.util.stream.Collectors.joining;

import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.usage.UsageException;

/** The options of sbatch and srun, sorted into those that are obeyed, dropped and refused. */
public final class JobOptions {
  /** These change nothing of what runs, when, where or with which files. */
  private static final Set<String> DROPPED =
      Set.of("account", "comment", "mail-type", "mail-user", "partition", "qos", "wckey");

  private static final String COMMON =
      """
      A=account: D=chdir: M=clusters: comment: C=constraint: c=cpus-per-task: e=error: x=exclude: exclusive::
      export: G=gpus: gpus-per-node: gpus-per-task: gres: J=job-name: mail-type: mail-user: mem: mem-per-cpu:
      w=nodelist: N=nodes: n=ntasks: ntasks-per-node:,tasks-per-node open-mode: o=output: s=oversubscribe
      p=partition: q=qos: Q=quiet t=time: v=verbose wckey:
      """;

  private static final String REFUSED =
      """
      acctg-freq batch bb bbf b=begin cluster-constraint container contiguous S=core-spec cores-per-socket cpu-freq
      cpus-per-gpu deadline delay-boot d=dependency m=distribution export-file B=extra-node-info get-user-env gid gpu-bind gpu-freq
      gpus-per-socket gres-flags hint H=hold L=licenses mcs-label mem-bind mem-per-gpu mincpus network k=no-kill F=nodefile
      ntasks-per-core ntasks-per-gpu ntasks-per-socket O=overcommit power prefer profile propagate reboot
      reservation signal sockets-per-node spread-job switches test-only thread-spec threads-per-core time-min tmp
      uid use-min-nodes
      """;

  public static final Getopt SBATCH =
      new Getopt(
          COMMON
              + """
      a=array: b=begin: cpus-per-gpu: d=dependency: H=hold ignore-pbs i=input: kill-on-invalid-dep: mem-per-gpu: nice::
      no-requeue parsable priority: requeue signal: W=wait wait-all-nodes: wrap:
      """,
          REFUSED,
          JobOptions::remedy);

  public static final Getopt SRUN =
      new Getopt(
          COMMON
              + """
      cpu-bind:,cpu_bind m=distribution: exact i=input: K=kill-on-bad-exit:: l=label mpi: O=overcommit overlap
      E=preserve-env pty r=relative: u=unbuffered W=wait:
      """,
          REFUSED
              + " bcast epilog het-group I=immediate jobid multi-prog prolog task-epilog task-prolog x11",
          JobOptions::remedy);

  private JobOptions() {}

  private static String remedy(String name) {
    return switch (name) {
      case "prefer", "tmp" ->
          "ask for a host's labels or metrics with --constraint or `#JSH --require`";
      case "gpus-per-socket", "ntasks-per-gpu" -> "use --gpus-per-node";
      case "licenses" -> "make them a resource of one host in jobd.conf, and use --gres";
      case "nodefile" -> "name the hosts with --nodelist";
      case "deadline", "time-min" -> "limit the job with --time alone";
      case "mincpus", "cpus-per-gpu" -> "use --cpus-per-task";
      case "begin", "dependency", "hold", "signal", "mem-per-gpu" -> "give it to sbatch";
      case "jobid" -> "to run a command on a job's host, use `jsh -H HOST`";
      case "hint", "threads-per-core", "ntasks-per-core", "mem-bind", "gpu-bind" ->
          "jobs are not bound to cores, so remove it";
      default -> "remove it if the job can do without";
    };
  }

  public static boolean isDropped(SlurmOption option) {
    return DROPPED.contains(option.name())
        && !(option.name().equals("partition") && option.value().equals(SlurmJob.CLUSTER));
  }

  public static String warning(SlurmOption dropped) {
    return dropped.location()
        + SlurmOption.quote(dropped.spelling())
        + " has no counterpart here, and is ignored";
  }

  /** Checks {@code --clusters}, which several commands have. */
  public static void requireThisCluster(SlurmOptions options) {
    options
        .last("clusters")
        .ifPresent(
            option ->
                option.require(
                    "all|-1|" + SlurmJob.CLUSTER, "the only cluster is " + SlurmJob.CLUSTER));
  }

  /** Translates {@code --constraint} into a list of requirements: a feature is a label. */
  public static String requirements(SlurmOption constraint) {
    return constraint
        .require(
            Requirement.KEY + "([&,]" + Requirement.KEY + ")*+",
            "name labels of the hosts, joined by &")
        .replace('&', ',');
  }

  /**
   * Returns the hosts to choose among after {@code --nodelist} and {@code --exclude}, or none if
   * any will do.
   */
  public static Set<String> hosts(SlurmOptions options, Set<String> named, Set<String> listed) {
    Optional<SlurmOption> exclude = options.last("exclude");
    if (exclude.isEmpty() || exclude.get().value().isEmpty()) {
      return named;
    }
    Set<String> hosts = new LinkedHashSet<>(named.isEmpty() ? listed : named);
    hosts.removeAll(exclude.get().hosts());
    if (hosts.isEmpty()) {
      throw exclude.get().error("leaves no host; exclude fewer");
    }
    return hosts;
  }

  /** Reads a number of GPUs, which Slurm lets follow the name of a model. */
  public static int gpus(SlurmOption option) {
    return Integer.parseInt(
        option.require(
            "[0-9]{1,4}",
            "give a number alone, and choose among models by a label of their hosts"));
  }

  public static String gresAsCounts(SlurmOption gres) {
    try {
      return gresAsCounts(gres.value());
    } catch (UsageException e) {
      throw new UsageException(gres.location() + gres.spelling() + ": " + e.getMessage());
    }
  }

  /**
   * Translates the value of {@code --gres}: {@code gpu:2,licence} becomes {@code gpu=2,licence=1}.
   */
  public static String gresAsCounts(String gres) {
    if (!gres.matches("([^:,=]++(:[0-9]++)?(,|$)){1,100}")) {
      throw new UsageException(
          SlurmOption.quote(gres)
              + " cannot be obeyed here; write NAME:COUNT, and choose among models by a label of their hosts");
    }
    return gres.equalsIgnoreCase("none")
        ? ""
        : Stream.of(gres.split(","))
            .map(one -> one.contains(":") ? one.replace(':', '=') : one + "=1")
            .collect(joining(","));
  }
}
