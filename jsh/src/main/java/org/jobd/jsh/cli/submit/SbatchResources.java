package org.jobd.jsh.cli.submit;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.jobd.jsh.cli.jsh.JshOptions;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.resource.Items;
import org.jobd.jsh.resource.RankRules;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.slurm.JobOptions;
import org.jobd.jsh.slurm.SlurmOption;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.slurm.SlurmSignals;
import org.jobd.jsh.slurm.TaskLayout;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;

/**
 * Works out the hosts, slots, memory and GPUs that sbatch's options ask for together, once all
 * options are known.
 */
final class SbatchResources {
  /** Keeps the memory of all a job's CPUs within what a size can say. */
  private static final long MAX_BYTES_EACH = 200L << 30;

  private final SlurmOptions given;
  private final SubmitOptions requested;
  private final TaskLayout layout;
  private final int gpusPerHost;

  /**
   * How many ranks must all be on one host; 0 if there are none, or they may be spread over hosts.
   */
  final int localRanks;

  /**
   * {@code requested} has the options from the command line, the whole script and the job's type.
   */
  SbatchResources(SlurmOptions given, SubmitOptions requested, boolean isSbatchCommand) {
    this.given = given;
    this.requested = requested;
    JobOptions.requireThisCluster(given);
    this.layout =
        TaskLayout.of(
            given,
            requested.resources().ranks(),
            given
                .last("nodelist")
                .filter(hosts -> requested.get("-H").latin1().equals(hosts.value())));
    this.gpusPerHost = layout.gpusPerHost(given);
    boolean asksForOneHost = given.last("nodes", "ntasks-per-node").isPresent() && namesTasks();
    this.localRanks =
        layout.maxHosts() == 1 && (isSbatchCommand || asksForOneHost) && !requested.flag("--all")
            ? layout.tasks()
            : 0;
  }

  private boolean namesTasks() {
    return requested.has("-n") || layout.perHost() > 0;
  }

  private boolean isSpread() {
    return localRanks == 0 && (layout.tasks() > 1 || requested.has("-n"));
  }

  /**
   * Returns the requested options in the form that the scheduler needs. Ranks on one host become
   * one job with many slots.
   */
  SubmitOptions resolve(Set<String> listedHosts) {
    SubmitOptions resolved = new SubmitOptions();
    long slots = (long) Math.max(1, localRanks) * cpusPerTask();
    if (slots > ResourceRequest.MAX_CPUS) {
      throw new UsageException(
          "the script asks for "
              + slots
              + " CPUs of one host; ask for "
              + ResourceRequest.MAX_CPUS
              + " at most");
    }
    if (slots > 1) {
      resolved.add("--cpus", Long.toString(slots));
    }
    if (isSpread()) {
      resolved.add("-n", Integer.toString(layout.tasks()));
    } else {
      resolved.unset("-n");
    }
    long bytes =
        Math.max(
            isSpread() ? 0 : slots * memoryPer("mem-per-cpu"), gpus() * memoryPer("mem-per-gpu"));
    if (bytes > 0) {
      resolved.add("--mem", bytes + "B");
    }
    if (given.has("exclude")) {
      Set<String> hosts = JobOptions.hosts(given, requested.hosts(), listedHosts);
      if (!hosts.isEmpty()) {
        resolved.add("-H", HostNames.fold(hosts));
      }
    }
    given
        .last("constraint")
        .ifPresent(
            features -> {
              resolved.add("--require", JobOptions.requirements(features));
              requested.getAll("--require").forEach(other -> resolved.add("--require", other));
            });
    if (!items().isEmpty()) {
      resolved.add("--resource", Items.join(items()));
      requested.getAll("--resource").forEach(other -> resolved.add("--resource", other));
    }
    return resolved.fillFrom(requested);
  }

  private Map<String, Integer> items() {
    List<String> counts = new ArrayList<>();
    given.last("gres").ifPresent(gres -> counts.add(JobOptions.gresAsCounts(gres)));
    counts.add(gpusPerHost > 0 ? "gpu=" + gpusPerHost : "");
    return JshOptions.items(counts);
  }

  private int gpus() {
    return items().getOrDefault("gpu", 0);
  }

  private int cpusPerTask() {
    Optional<SlurmOption> perGpu = given.last("cpus-per-gpu");
    if (perGpu.isEmpty() || requested.has("--cpus")) {
      return requested.resources().cpus();
    }
    int tasks = layout.evenShare().orElseThrow(() -> perGpu.get().refusal("use --cpus-per-task"));
    return Math.max(1, (gpus() * perGpu.get().count() + tasks - 1) / tasks);
  }

  /**
   * Returns the size that this option gives, unless another way of asking for memory overrides it.
   */
  private long memoryPer(String name) {
    Optional<SlurmOption> option =
        given
            .last("mem", "mem-per-cpu", "mem-per-gpu")
            .filter(last -> last.name().equals(name) && !requested.has("--mem"));
    if (option.isPresent() && option.get().size() > MAX_BYTES_EACH) {
      throw option.get().error("comes to more memory than any host has; ask for less");
    }
    return option.map(SlurmOption::size).orElse(0L);
  }

  /** Adds what has no option of submit. */
  ResourceRequest complete(ResourceRequest resources) {
    return resources.with(
        resources.items(),
        isSpread() ? layout.rules(resources.cpus() * memoryPer("mem-per-cpu")) : RankRules.ANY,
        given.last("signal").map(SlurmSignals::warning));
  }

  /** Returns what Slurm's variables and listings are to say about the job. */
  SlurmJob describe(OptionalLong id, Bytes name, long uid, Bytes command, Bytes directory) {
    Map<String, String> labels = new HashMap<>();
    for (String label : SlurmJob.LABELS) {
      given
          .value(label)
          .filter(value -> !value.isEmpty())
          .ifPresent(value -> labels.put(label, Text.shorten(new Bytes(value).toString(), 1000)));
    }
    return new SlurmJob(
        id,
        name,
        uid,
        command,
        directory,
        namesTasks() ? layout.tasks() : 0,
        requested.has("--cpus") || given.has("cpus-per-gpu") ? cpusPerTask() : 0,
        layout.perHost(),
        given.last("gpus-per-task").map(JobOptions::gpus).orElse(0),
        memoryPer("mem-per-cpu"),
        Map.copyOf(labels));
  }
}
