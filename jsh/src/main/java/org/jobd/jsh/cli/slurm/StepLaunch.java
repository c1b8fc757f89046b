package org.jobd.jsh.cli.slurm;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobd.jsh.job.Export;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.SlurmVariables;
import org.jobd.jsh.job.TaskSet;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.make.MakeFlags;
import org.jobd.jsh.make.RecipeContext;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.shell.CommandForm;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.slurm.SlurmTimes;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.Paths;
import org.jobd.jsh.usage.UsageException;

/**
 * Builds the attached job for srun's tasks, once their hosts are known.
 *
 * @param job the environment with the job's variables
 * @param constraints those of each task, but for its host
 */
record StepLaunch(SlurmCall call, Bytes program, Environment job, Constraints constraints) {
  /**
   * Keeps those of the job's GPUs whose positions, from 1, are in $0. Only the host knows their
   * names.
   */
  private static final String CHOOSE_GPUS =
      "CUDA_VISIBLE_DEVICES=$(echo \"$CUDA_VISIBLE_DEVICES\" | cut -d, -f\"$0\") exec \"$@\"";

  /** A task's position among all the tasks, among the hosts, and among the tasks of its host. */
  private record Rank(int number, int node, int local) {}

  /** With no shares, the step has one task, for which placement chooses a host. */
  void run(int step, List<Steps.Share> shares) {
    SlurmOptions options = call.options();
    List<Rank> ranks = shares.isEmpty() ? List.of(new Rank(0, 0, 0)) : ranks(shares);
    StepFiles files = new StepFiles(call, job, step);
    files.requireOwnFiles(ranks.size() == Math.max(1, shares.size()));
    if (options.has("pty") && (ranks.size() > 1 || options.has("label"))) {
      throw options.last("pty").orElseThrow().refusal("use it with one task, and no --label");
    }
    String label = "%" + Integer.toString(ranks.size() - 1).length() + "d: ";
    List<TaskSet.Task> tasks =
        ranks.stream()
            .map(
                rank ->
                    new TaskSet.Task(
                        Integer.toString(rank.number),
                        options.has("label") ? String.format(Locale.ROOT, label, rank.number) : "",
                        shares.isEmpty()
                            ? constraints
                            : constraints.onHost(shares.get(rank.node).host()),
                        (common, host) ->
                            programOf(
                                rank,
                                ranks,
                                shares.isEmpty()
                                    ? List.of(new Steps.Share(host, 1, List.of()))
                                    : shares,
                                files,
                                common)))
            .toList();
    boolean endsOnFailure =
        options
            .last("kill-on-bad-exit")
            .map(kill -> !kill.require("[01]?", "write 0 or 1").equals("0"))
            .orElse(job.get("SLURM_KILL_BAD_EXIT").is("1"));
    call.caller()
        .runTasks(
            request(step, shares, ranks.size()),
            new TaskSet(
                TaskSet.Origin.SRUN,
                tasks,
                options.has("unbuffered") && !options.has("label")
                    ? TaskSet.Output.UNBUFFERED
                    : TaskSet.Output.LINES,
                endsOnFailure ? TaskSet.OnFailure.END : TaskSet.OnFailure.CONTINUE));
  }

  private List<Rank> ranks(List<Steps.Share> shares) {
    boolean cyclic =
        call.options()
            .last("distribution")
            .filter(
                way ->
                    way.require("(block|cyclic)(:.*)?", "write block or cyclic")
                        .startsWith("cyclic"))
            .isPresent();
    List<Rank> places =
        IntStream.range(0, shares.size())
            .boxed()
            .flatMap(
                node ->
                    IntStream.range(0, shares.get(node).tasks())
                        .mapToObj(local -> new Rank(0, node, local)))
            .sorted(Comparator.comparingInt(cyclic ? Rank::local : Rank::node))
            .toList();
    return IntStream.range(0, places.size())
        .mapToObj(number -> new Rank(number, places.get(number).node, places.get(number).local))
        .toList();
  }

  private Request request(int step, List<Steps.Share> shares, int tasks) {
    Invocation invocation = call.caller().invocation();
    Bytes directory =
        Paths.resolve(
            invocation.directory().path(), new Bytes(call.options().value("chdir").orElse("")));
    if (directory.isEmpty()) {
      throw new UsageException("the current directory is gone; change to another");
    }
    List<Bytes> command =
        Stream.concat(
                Stream.of(program), call.options().operands().stream().skip(1).map(Bytes::new))
            .toList();
    Environment environment = environment(step, tasks);
    Launch launch =
        new Launch(
            new Program(
                Stream.concat(timeLimit().stream(), command.stream()).toList(),
                call.options().has("chdir") ? environment.with("PWD", directory) : environment,
                Bytes.EMPTY),
            invocation.umask(),
            invocation.ignoredSignals(),
            streams(invocation.stdio()),
            Launch.Location.of(directory));
    Constraints ofAll =
        new Constraints(
            constraints.user(),
            constraints.type(),
            shares.isEmpty()
                ? constraints.hosts()
                : new LinkedHashSet<>(shares.stream().map(Steps.Share::host).toList()),
            constraints.slots() * tasks,
            constraints.directories());
    return new Request(
        new CommandForm.Words(command).name(),
        ofAll,
        launch,
        false,
        Bytes.EMPTY,
        Bytes.EMPTY,
        List.of(),
        List.of(),
        TransferSpec.NONE,
        Request.Fallback.NONE,
        Request.ViewPolicy.NO_VIEW);
  }

  private List<Bytes> timeLimit() {
    long seconds =
        call.options()
            .last("time")
            .map(SlurmTimes::limitSeconds)
            .map(SlurmTimes::roundUpToMinutes)
            .orElse(0L);
    return seconds == 0
        ? List.of()
        : Bytes.list("timeout", "--foreground", "--kill-after=5", Long.toString(seconds));
  }

  private Launch.Streams streams(Invocation.Stdio stdio) {
    if (call.options().has("pty") && stdio.stdin() == Invocation.FileKind.TERMINAL) {
      return new Launch.Streams(
          Launch.StreamKind.TERMINAL,
          Launch.StreamKind.RAW_TERMINAL,
          Launch.StreamKind.SAME_AS_STDOUT,
          stdio.window());
    }
    boolean noInput =
        stdio.stdin() == Invocation.FileKind.DEV_NULL
            || stdio.stdin() == Invocation.FileKind.CLOSED;
    return new Launch.Streams(
        noInput ? Launch.StreamKind.DEV_NULL : Launch.StreamKind.PIPE,
        Launch.StreamKind.PIPE,
        stdio.merged() ? Launch.StreamKind.SAME_AS_STDOUT : Launch.StreamKind.PIPE,
        stdio.window());
  }

  /** Whatever {@code --export} says, a task keeps the variables that describe its job. */
  private Environment environment(int step, int tasks) {
    Predicate<String> describesJob = name -> name.startsWith("SLURM") || name.startsWith("JOBD_");
    Environment callers = RecipeContext.withoutBuildVariables(MakeFlags.withoutJobserver(job));
    Environment exported =
        call.options()
            .value("export")
            .map(Bytes::new)
            .map(Export::new)
            .orElse(Export.ALL)
            .apply(callers.without(describesJob));
    Environment environment =
        new Environment(
                new Bytes(
                    exported.block().latin1()
                        + callers.without(describesJob.negate()).block().latin1()))
            .with("SLURM_STEP_ID", Integer.toString(step))
            .with("SLURM_STEPID", Integer.toString(step));
    environment =
        call.options().has("cpus-per-task")
            ? environment.with(
                "SLURM_CPUS_PER_TASK", Integer.toString(call.options().count("cpus-per-task")))
            : environment;
    // An MPI program that srun starts would run as so many separate programs of one rank each.
    // These make Open MPI and MPICH fail instead.
    return tasks == 1
        ? environment
        : environment.without("OMPI_MCA_ess").without("OMPI_MCA_schizo").with("PMI_FD", "1023");
  }

  private Program programOf(
      Rank rank, List<Rank> ranks, List<Steps.Share> shares, StepFiles files, Program common) {
    Steps.Share share = shares.get(rank.node);
    List<Bytes> argv =
        new ArrayList<>(files.ofTask(new StepFiles.Task(rank.number, rank.node, share.host())));
    if (!share.gpus().isEmpty()) {
      boolean each =
          call.options().has("gpus-per-task")
              || (job.has("SLURM_GPUS_PER_TASK")
                  && call.options().last("gres", "gpus", "gpus-per-node").isEmpty());
      int count = share.gpus().size() / (each ? share.tasks() : 1);
      argv.addAll(
          Bytes.list(
              "/bin/sh",
              "-c",
              CHOOSE_GPUS,
              share.gpus().stream()
                  .skip(each ? (long) rank.local * count : 0)
                  .limit(count)
                  .map(gpu -> Integer.toString(gpu + 1))
                  .collect(joining(","))));
    }
    argv.addAll(common.argv());
    return new Program(argv, variablesOf(rank, ranks, shares, common.environment()), Bytes.EMPTY);
  }

  private Environment variablesOf(
      Rank rank, List<Rank> ranks, List<Steps.Share> shares, Environment common) {
    String hosts = HostNames.foldByPrefix(shares.stream().map(Steps.Share::host).toList());
    String tasksPerNode = SlurmVariables.compress(shares.stream().map(Steps.Share::tasks).toList());
    Map<String, Object> values =
        new TreeMap<>(
            Map.of(
                "PROCID",
                rank.number,
                "LOCALID",
                rank.local,
                "NODEID",
                rank.node,
                "GTIDS",
                ranks.stream()
                    .filter(other -> other.node == rank.node)
                    .map(other -> Integer.toString(other.number))
                    .collect(joining(",")),
                "STEP_NODELIST",
                hosts,
                "STEP_NUM_NODES",
                shares.size(),
                "STEP_NUM_TASKS",
                ranks.size(),
                "STEP_TASKS_PER_NODE",
                tasksPerNode));
    if (!call.options().has("preserve-env")) {
      values.putAll(
          Map.of(
              "NTASKS",
              ranks.size(),
              "NPROCS",
              ranks.size(),
              "NNODES",
              shares.size(),
              "TASKS_PER_NODE",
              tasksPerNode));
    }
    if (constraints.slots() > 0) {
      values.putAll(
          Map.of(
              "JOB_NODELIST",
              hosts,
              "NODELIST",
              hosts,
              "JOB_NUM_NODES",
              shares.size(),
              "CPUS_ON_NODE",
              shares.get(rank.node).tasks() * constraints.slots(),
              "JOB_CPUS_PER_NODE",
              SlurmVariables.compress(
                  shares.stream().map(share -> share.tasks() * constraints.slots()).toList())));
    }
    Environment environment = common.with("SLURMD_NODENAME", shares.get(rank.node).host());
    for (Map.Entry<String, Object> value : values.entrySet()) {
      environment = environment.with("SLURM_" + value.getKey(), value.getValue().toString());
    }
    return environment;
  }
}
