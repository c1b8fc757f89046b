package org.jobd.jsh.cli.slurm;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jobd.jsh.caller.FirstWord;
import org.jobd.jsh.cli.jsh.JshOptions;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.job.SlurmVariables;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.resource.Checkpoint;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.HostShare;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.resource.RankRules;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.slurm.JobOptions;
import org.jobd.jsh.slurm.SlurmOption;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.slurm.TaskLayout;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.Paths;
import org.jobd.jsh.usage.UsageException;
import org.jobd.jsh.wire.FromLauncher;

/**
 * srun: runs tasks as an attached job. In a detached job they are a step, which uses that job's
 * slots. Elsewhere each task takes its own.
 */
final class Srun {
  private final SlurmCall call;
  private final Steps steps;
  private final SlurmOptions options;
  private final Environment environment;

  Srun(SlurmCall call, Steps steps) {
    this.call = call;
    this.steps = steps;
    this.options = call.options();
    this.environment = call.environment();
  }

  void run() {
    call.caller().checkMayRunJobs();
    if (options.operands().isEmpty()) {
      call.fail("No command given to execute; see `srun --help`");
      return;
    }
    options
        .last("mpi")
        .ifPresent(
            mpi ->
                mpi.require(
                    "none",
                    "start MPI programs with mpirun, which finds the job's hosts by itself"));
    options.last("wait").ifPresent(wait -> wait.require("0", "use --kill-on-bad-exit"));
    options
        .last("exclusive")
        .ifPresent(exclusive -> exclusive.require("", "write it with no value"));
    // Slurm looks for the command in the working directory too, after PATH.
    Bytes word = new Bytes(options.operands().get(0));
    if (word.latin1().contains("/") || word.latin1().length() > Paths.MAX_BYTES / 2) {
      call.reportingUsageErrors(() -> start(word));
      return;
    }
    FirstWord.realPath(
        call.caller(),
        word,
        inPath ->
            call.caller()
                .fetch(
                    word,
                    0,
                    0,
                    here ->
                        call.reportingUsageErrors(
                            () ->
                                start(
                                    inPath.isEmpty()
                                            && here.kind() == FromLauncher.Fetched.Kind.FILE
                                            && here.executable()
                                        ? new Bytes("./" + word.latin1())
                                        : word))));
  }

  private void start(Bytes program) {
    if (environment.has(BatchCommand.RUN)) {
      startStep(program);
    } else {
      startJob(program);
    }
  }

  private void warnOfDroppedOptions() {
    options.all().stream()
        .filter(
            option ->
                JobOptions.isDropped(option)
                    || (option.name().equals("cpu-bind")
                        && !option.value().matches("((q|quiet|v|verbose|no|none)(,|$)){1,9}")))
        .map(JobOptions::warning)
        .forEach(call::warn);
  }

  private int variable(String name) {
    String value = environment.get(name).latin1();
    return value.matches("[0-9]{1,4}") ? Integer.parseInt(value) : 0;
  }

  private void startStep(Bytes program) {
    Map<String, Integer> cpus = cpusOfJob();
    Steps.Job job =
        steps.job(
            call.caller().user() + " " + environment.get(BatchCommand.RUN),
            cpus,
            variable("SLURM_GPUS_ON_NODE"));
    if (new StepFiles(call, environment, job.nextNumber()).redirectAndRestart()) {
      return;
    }
    warnOfDroppedOptions();
    List<String> hosts = hostsOfStep(cpus.keySet());
    int jobsCpusPerTask =
        Math.max(
            1,
            variable(
                environment.has("SRUN_CPUS_PER_TASK")
                    ? "SRUN_CPUS_PER_TASK"
                    : "SLURM_CPUS_PER_TASK"));
    Optional<Steps.Need> need =
        (options.has("cpus-per-task")
                ? Stream.of(options.count("cpus-per-task"))
                : Stream.of(jobsCpusPerTask, 1))
            .map(cpusPerTask -> need(hosts, cpusPerTask))
            .filter(job::couldEverRun)
            .findFirst();
    if (need.isEmpty()) {
      call.fail(
          "Unable to create step for job "
              + environment.get("SLURM_JOB_ID")
              + ": More processors, nodes or GPUs requested than permitted; ask sbatch for more");
      return;
    }
    Constraints ranks =
        new Constraints(
            call.caller().user(),
            JobTypes.DEFAULT,
            Set.of(),
            0,
            List.of(),
            "",
            false,
            ResourceRequest.RANK);
    StepLaunch launch = new StepLaunch(call, program, environment, ranks);
    call.caller()
        .whenGone(
            job.request(
                need.get(),
                (number, shares) -> {
                  if (!call.caller().isGone()) {
                    call.reportingUsageErrors(() -> launch.run(number, shares));
                  }
                }));
  }

  /** A job that is not written for Slurm has no variables for its hosts, so its steps run here. */
  private Map<String, Integer> cpusOfJob() {
    List<Integer> counts =
        SlurmVariables.expand(environment.get("SLURM_JOB_CPUS_PER_NODE").latin1());
    if (counts.isEmpty()) {
      return Map.of(call.cluster().self().name(), ResourceRequest.MAX_CPUS);
    }
    Iterator<String> hosts =
        JshOptions.hosts("SLURM_JOB_NODELIST", environment.get("SLURM_JOB_NODELIST")).iterator();
    Map<String, Integer> cpus = new LinkedHashMap<>();
    counts.stream()
        .takeWhile(count -> hosts.hasNext())
        .forEach(count -> cpus.put(hosts.next(), count));
    return cpus;
  }

  private List<String> hostsOfStep(Set<String> ofJob) {
    Set<String> named = options.last("nodelist").map(SlurmOption::hosts).orElse(ofJob);
    if (!ofJob.containsAll(named)) {
      throw options
          .last("nodelist")
          .orElseThrow()
          .refusal("the job has only " + HostNames.foldByPrefix(ofJob));
    }
    int skipped =
        options
            .last("relative")
            .map(
                relative -> Integer.parseInt(relative.require("[0-9]{1,4}", "give a whole number")))
            .orElse(0);
    return ofJob.stream()
        .skip(skipped)
        .filter(JobOptions.hosts(options, named, ofJob)::contains)
        .toList();
  }

  /** What the options leave open is as the job has it. */
  private Steps.Need need(List<String> hosts, int cpusPerTask) {
    boolean namesHosts = options.last("nodes", "nodelist").isPresent();
    int tasks =
        options.has("ntasks")
            ? options.count("ntasks")
            : options.has("pty")
                ? 1
                : options.has("ntasks-per-node")
                    ? (namesHosts ? 0 : options.count("ntasks-per-node") * hosts.size())
                    : variable("SLURM_NTASKS_PER_NODE") > 0 && namesHosts
                        ? variable("SLURM_NTASKS_PER_NODE")
                            * TaskLayout.of(options, 0, options.last("nodelist")).minHosts()
                        : variable("SLURM_NTASKS") > 0
                            ? variable("SLURM_NTASKS")
                            : namesHosts ? 0 : hosts.size();
    TaskLayout layout = TaskLayout.of(options, tasks, options.last("nodelist"));
    int gpusPerTask =
        options
            .last("gpus-per-task")
            .map(JobOptions::gpus)
            .orElse(
                options.last("gres", "gpus", "gpus-per-node").isPresent()
                    ? 0
                    : variable("SLURM_GPUS_PER_TASK"));
    Steps.Sharing sharing =
        options.has("overcommit")
            ? Steps.Sharing.OVERCOMMIT
            : options.last("overlap", "oversubscribe").isPresent()
                    || environment.has("SLURM_STEP_ID")
                    || variable("SLURM_OVERLAP") > 0
                ? Steps.Sharing.OVERLAP
                : Steps.Sharing.EXCLUSIVE;
    return new Steps.Need(
        layout,
        hosts,
        cpusPerTask,
        gpusPerTask > 0 ? 0 : itemsPerHost(layout).getOrDefault("gpu", 0),
        gpusPerTask,
        sharing);
  }

  private Map<String, Integer> itemsPerHost(TaskLayout layout) {
    int gpus = layout.gpusPerHost(options);
    return JshOptions.items(
        List.of(
            options.last("gres").map(JobOptions::gresAsCounts).orElse(""),
            gpus > 0 ? "gpu=" + gpus : ""));
  }

  private void startJob(Bytes program) {
    TaskLayout layout = TaskLayout.of(options, options.count("ntasks"), options.last("nodelist"));
    String id =
        Long.toString(
            call.cluster()
                .takeSlurmId()
                .orElseThrow(() -> new UsageException("this host has no Slurm ids left; use jsh")));
    Environment variables =
        SlurmVariables.without(environment)
            .with("SLURM_JOB_ID", id)
            .with("SLURM_JOBID", id)
            .with(
                "SLURM_JOB_NAME",
                options.value("job-name").map(Bytes::new).orElse(program.basename()))
            .with("SLURM_JOB_USER", call.caller().user())
            .with("SLURM_JOB_PARTITION", SlurmJob.CLUSTER)
            .with("SLURM_CLUSTER_NAME", SlurmJob.CLUSTER)
            .with("SLURM_SUBMIT_DIR", call.caller().invocation().directory().path())
            .with("SLURM_SUBMIT_HOST", call.cluster().self().name());
    if (new StepFiles(call, variables, 0).redirectAndRestart()) {
      return;
    }
    warnOfDroppedOptions();
    Constraints constraints = constraintsOfTask(layout);
    List<Steps.Share> shares = layout.tasks() == 1 ? List.of() : chooseHosts(layout, constraints);
    if (layout.tasks() > 1 && shares.isEmpty()) {
      call.fail(
          "Unable to allocate resources: the hosts that are up cannot hold "
              + layout.tasks()
              + " such tasks; see `sinfo -N`");
    } else {
      new StepLaunch(call, program, variables, constraints).run(0, shares);
    }
  }

  private Constraints constraintsOfTask(TaskLayout layout) {
    options
        .last("overcommit", "relative")
        .ifPresent(
            option -> {
              throw option.refusal("use it in a script for sbatch");
            });
    if (!layout.evenShare().equals(OptionalInt.of(1))) {
      options
          .last("mem", "gres", "gpus", "gpus-per-node", "exclusive")
          .ifPresent(
              option -> {
                throw option.refusal(
                    "tasks outside a job share nothing, so use --mem-per-cpu and --gpus-per-task, or a script for sbatch");
              });
    }
    int cpus = Math.max(1, options.count("cpus-per-task"));
    long memory =
        options
            .last("mem", "mem-per-cpu")
            .map(option -> option.size() * (option.name().equals("mem") ? 1 : cpus))
            .orElse(0L);
    Map<String, Integer> items =
        options
            .last("gpus-per-task")
            .map(gpus -> JshOptions.items(List.of("gpu=" + JobOptions.gpus(gpus))))
            .orElseGet(() -> itemsPerHost(layout));
    ResourceRequest resources =
        new ResourceRequest(
                cpus,
                memory,
                options.has("exclusive"),
                0,
                0,
                0,
                false,
                JshOptions.requirements(
                    options.last("constraint").map(JobOptions::requirements).stream().toList()),
                Checkpoint.NONE)
            .with(items, RankRules.ANY, Optional.empty());
    Set<String> hosts =
        JobOptions.hosts(
            options,
            JshOptions.hostsOrDefault(
                options.last("nodelist").map(SlurmOption::hosts).orElse(Set.of()), environment),
            call.cluster().hostNames());
    return new Constraints(
        call.caller().user(),
        JobTypes.DEFAULT,
        hosts,
        cpus,
        options.has("chdir") ? List.of() : List.of(call.caller().invocation().directory()),
        "",
        false,
        resources);
  }

  /**
   * Each task is told of all the hosts, so they are chosen before any starts: those with room now
   * if there are enough.
   */
  private List<Steps.Share> chooseHosts(TaskLayout layout, Constraints task) {
    List<HostRecord> usable =
        call.cluster().hosts().stream()
            .filter(host -> host.takesJobs() && task.allows(host.name()))
            .flatMap(host -> Stream.ofNullable(host.record()))
            .filter(host -> host.capacity(task) > 0)
            .sorted(Comparator.comparingInt(host -> -host.freeCapacity(task.type())))
            .toList();
    ToIntFunction<HostRecord> atAll =
        host ->
            task.resources().items().entrySet().stream()
                .mapToInt(
                    wanted ->
                        requireNonNull(host.resources().get(wanted.getKey())).items()
                            / wanted.getValue())
                .reduce(host.capacity(task), Math::min);
    ToIntFunction<HostRecord> now =
        host ->
            host.hasRoom(task, 0, 0)
                ? Math.min(atAll.applyAsInt(host), host.freeCapacity(task.type()) / task.slots())
                : 0;
    return Stream.of(now, atAll)
        .map(
            room ->
                layout
                    .rules(0)
                    .fill(
                        usable.stream()
                            .map(host -> new HostShare(host.name(), room.applyAsInt(host)))
                            .toList(),
                        layout.tasks()))
        .filter(shares -> !shares.isEmpty())
        .findFirst()
        .orElse(List.of())
        .stream()
        .map(share -> new Steps.Share(share.host(), share.ranks(), List.of()))
        .toList();
  }
}
