package org.jobd.jsh.slurm;

import java.util.Optional;
import java.util.OptionalInt;
import org.jobd.jsh.resource.RankRules;
import org.jobd.jsh.resource.ResourceRequest;

/**
 * How many tasks a job or step has, and over how many hosts they go: what {@code -n}, {@code -N},
 * {@code --ntasks-per-node} and {@code -w} say together.
 *
 * @param perHost 0 if there is no limit
 */
public record TaskLayout(int tasks, int minHosts, int maxHosts, int perHost) {
  /**
   * Works out the layout.
   *
   * @param askedTasks 0 if the number of tasks is left open
   * @param nodelist the option that names hosts, all of which Slurm would use
   */
  public static TaskLayout of(
      SlurmOptions options, int askedTasks, Optional<SlurmOption> nodelist) {
    Optional<SlurmOption> nodes = options.last("nodes");
    Optional<SlurmOption> perNode = options.last("ntasks-per-node");
    int named = nodelist.map(option -> option.hosts().size()).orElse(0);
    int perHost = perNode.map(SlurmOption::count).orElse(0);
    int min = Math.max(1, named);
    int max = named > 0 ? named : ResourceRequest.MAX_RANKS;
    if (nodes.isPresent()) {
      String[] range =
          nodes
              .get()
              .require("[1-9][0-9]{0,3}(-[1-9][0-9]{0,3})?", "write a number of hosts, or MIN-MAX")
              .split("-", -1);
      min = Integer.parseInt(range[0]);
      max = Integer.parseInt(range[range.length - 1]);
      if (min > max || (named > 0 && min > named)) {
        throw nodes
            .get()
            .refusal(
                min > max
                    ? "write the smaller number first"
                    : "name all of those hosts with --nodelist, or none");
      }
    } else if (perHost > 0 && named == 0) {
      min = max = Math.max(1, (askedTasks + perHost - 1) / perHost);
    } else if (askedTasks > 0 && askedTasks < named) {
      throw nodelist
          .orElseThrow()
          .refusal("that is more hosts than tasks; to choose among them, add -N 1");
    }
    int tasks = askedTasks > 0 ? askedTasks : min * Math.max(1, perHost);
    if (perHost == 0 && options.has("gpus-per-task") && min > 1 && min == max && tasks % min == 0) {
      perHost = tasks / min; // so that each host gives as many GPUs
    }
    if (perHost > 0 && tasks > Math.min(ResourceRequest.MAX_RANKS, perHost * max)) {
      throw perNode
          .orElseThrow()
          .error(
              "cannot be obeyed for "
                  + tasks
                  + " tasks on "
                  + max
                  + (max == 1 ? " host" : " hosts")
                  + "; correct -n or -N");
    }
    return new TaskLayout(
        tasks, Math.min(min, tasks), askedTasks > 0 ? Math.min(max, tasks) : min, perHost);
  }

  public RankRules rules(long memoryPerTaskBytes) {
    return new RankRules(
        minHosts,
        maxHosts == tasks ? ResourceRequest.MAX_RANKS : maxHosts,
        perHost > 0 ? perHost : ResourceRequest.MAX_RANKS,
        memoryPerTaskBytes);
  }

  /** Returns the number of tasks on each host, if that is the same however they are placed. */
  public OptionalInt evenShare() {
    return maxHosts == 1
        ? OptionalInt.of(tasks)
        : minHosts == tasks || perHost == 1
            ? OptionalInt.of(1)
            : perHost * maxHosts == tasks ? OptionalInt.of(perHost) : OptionalInt.empty();
  }

  /** Returns the GPUs that each host needs by any of the options that ask for them, or 0. */
  public int gpusPerHost(SlurmOptions options) {
    Optional<SlurmOption> last = options.last("gpus", "gpus-per-node", "gpus-per-task");
    if (last.isEmpty()) {
      return 0;
    }
    SlurmOption option =
        options.last("gpus-per-node").or(() -> options.last("gpus-per-task")).orElse(last.get());
    int count = JobOptions.gpus(option);
    if (option.name().equals("gpus-per-node") || count == 0) {
      return count;
    } else if (option.name().equals("gpus-per-task") && evenShare().isPresent()) {
      return count * evenShare().getAsInt();
    } else if (option.name().equals("gpus") && minHosts == maxHosts && count % minHosts == 0) {
      return count / minHosts;
    }
    throw option.refusal(
        "every host of a job gives it as many GPUs, so add -N and --ntasks-per-node, or use --gpus-per-node");
  }
}
