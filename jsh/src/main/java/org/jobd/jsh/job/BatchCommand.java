package org.jobd.jsh.job;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToIntFunction;
import org.jobd.jsh.process.DetachedOptions;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.resource.HostShare;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;

/**
 * What a detached job runs, and where its output goes.
 *
 * @param epilog the shell line given with {@code --then}; empty for none
 * @param submitDirectory the directory in which the job was submitted, and in which the epilog runs
 * @param lastArguments if there are any, one more argument for each task, or for each part of a job
 *     file. The command that is read for one task has only that task's.
 */
public record BatchCommand(
    Program program,
    ByteBuffer script,
    int umask,
    OutputFiles outputs,
    Bytes epilog,
    Bytes submitDirectory,
    ScriptOptions options,
    List<Bytes> lastArguments) {
  /** Jobs that were stored before version 5 of the database have these with empty values. */
  private static final List<String> SLURM_IDS =
      List.of("SLURM_JOB_ID", "SLURM_JOBID", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID");

  /** The variable that names the MPI host file. It also marks a multi-host job's processes. */
  public static final String HOST_FILE = "JOBD_HOSTFILE";

  /** The variable that names one attempt at a task, so that the jobs which it starts are known. */
  public static final String RUN = "JOBD_RUN";

  /** A host's share outlasts the job's time limit by this much, so that the script ends first. */
  private static final long SHARE_MARGIN_MILLIS = 10_000;

  private static final String NOT_REQUEUED =
      "echo 'jobd: this job was interrupted, and #SBATCH --no-requeue forbids a second start; submit it again' >&2; exit 255";

  /** Creates the command of a job with no {@code #SBATCH} lines. */
  public BatchCommand(
      Program program,
      ByteBuffer script,
      int umask,
      OutputFiles outputs,
      Bytes epilog,
      Bytes submitDirectory) {
    this(
        program, script, umask, outputs, epilog, submitDirectory, ScriptOptions.DEFAULT, List.of());
  }

  public BatchCommand with(Program other, List<Bytes> arguments) {
    return new BatchCommand(
        other, script, umask, outputs, epilog, submitDirectory, options, arguments);
  }

  /** What a host is sent to start one attempt at one task. */
  public record TaskLaunch(Launch launch, DetachedOptions options) {}

  public int sizeBytes() {
    return script.remaining()
        + epilog.latin1().length()
        + lastArguments.stream().mapToInt(word -> word.latin1().length()).max().orElse(0)
        + program.environment().block().latin1().length()
        + program.argv().stream().mapToInt(word -> word.latin1().length() + 1).sum();
  }

  /**
   * Returns the launch of the task that this command was read for. {@code slotsOfHost} says what an
   * exclusive job has on a host.
   */
  public TaskLaunch task(
      String id,
      BatchSpec spec,
      TaskStatus task,
      Launch.Location location,
      ToIntFunction<String> slotsOfHost) {
    BatchSpec.Place place = spec.placeOf(task.ordinal());
    Environment environment = environment(id, spec, task, slotsOfHost);
    long timeLimitMillis = place.part().constraints().resources().timeLimitMillis();
    if (task.attempts() > 1 && options.requeue() == ScriptOptions.Requeue.FORBIDDEN) {
      // A workstation evicts any job when its owner returns, and the task is then queued again.
      Program refusal =
          new Program(Bytes.list("/bin/sh", "-c", NOT_REQUEUED), environment, Bytes.EMPTY);
      return buildLaunch(
          id, spec, task, refusal, location, timeLimitMillis, DetachedOptions.WriteMode.APPEND);
    }
    List<Bytes> argv = new ArrayList<>();
    if (!options.input().isEmpty()) {
      argv.addAll(Bytes.list("/bin/sh", "-c", "exec \"$@\" <\"$0\""));
      argv.add(spec.fileName(options.input(), id, task.ordinal(), task.host()));
    }
    argv.addAll(program.argv());
    argv.addAll(lastArguments);
    return buildLaunch(
        id,
        spec,
        task,
        new Program(argv, environment, program.scriptShell()),
        location,
        timeLimitMillis,
        writeMode(spec, task));
  }

  private Environment environment(
      String id, BatchSpec spec, TaskStatus task, ToIntFunction<String> slotsOfHost) {
    Environment environment =
        program
            .environment()
            .with("JOBD_JOB", id)
            .with("JOBD_ATTEMPT", Integer.toString(task.attempts()));
    BatchSpec.Place place = spec.placeOf(task.ordinal());
    if (!spec.parts().isEmpty()) {
      environment = environment.with("JOBD_PART", place.part().name());
    }
    Optional<String> index = place.index();
    if (index.isPresent()) {
      environment = environment.with("JOBD_TASK", index.get());
    }
    List<HostShare> ranks = hostShares(task);
    if (!ranks.isEmpty()) {
      environment = environment.with(HOST_FILE, DetachedOptions.HOST_FILE);
    }
    if (spec.slurm().isPresent()) {
      ResourceRequest resources = spec.constraints().resources();
      return SlurmVariables.add(
          environment.with("SLURM_SUBMIT_DIR", submitDirectory),
          id,
          spec,
          task,
          ranks,
          share ->
              resources.exclusive()
                  ? slotsOfHost.applyAsInt(share.host())
                  : resources.cpus() * (task.shares().isEmpty() ? 1 : share.ranks()));
    }
    String taskId = spec.slurmTaskId(id, task.ordinal());
    List<String> values = List.of(taskId, taskId, id, task.label());
    for (int i = 0; i < SLURM_IDS.size(); i++) {
      String name = SLURM_IDS.get(i);
      environment =
          environment.has(name) && environment.get(name).isEmpty()
              ? environment.with(name, values.get(i))
              : environment;
    }
    return environment;
  }

  private List<HostShare> hostShares(TaskStatus task) {
    return task.shares().isEmpty() && options.localRanks() > 0
        ? List.of(new HostShare(task.host(), options.localRanks()))
        : task.shares();
  }

  private DetachedOptions.WriteMode writeMode(BatchSpec spec, TaskStatus task) {
    boolean truncate =
        switch (options.openMode()) {
          case APPEND -> false;
          case TRUNCATE -> true;
          case AUTOMATIC ->
              task.attempts() == 1
                  && isUniquePerTask(outputs.stdout(), spec)
                  && isUniquePerTask(outputs.stderr(), spec);
        };
    return truncate ? DetachedOptions.WriteMode.TRUNCATE : DetachedOptions.WriteMode.APPEND;
  }

  /** Returns whether the file can be truncated without erasing another task's output. */
  private static boolean isUniquePerTask(Bytes pattern, BatchSpec spec) {
    return spec.tasks() == 1
        || OutputFiles.uses(pattern, 'a')
        || (spec.array().isArray() && OutputFiles.uses(pattern, 'J'))
        || (spec.everyHost() && OutputFiles.uses(pattern, 'h'))
        || pattern.is("/dev/null");
  }

  /**
   * Returns the launch of the {@code --then} line. The line must run even if the job's output files
   * are on other hosts' disks, so its output is discarded if they cannot be opened.
   */
  public TaskLaunch epilog(String id, BatchSpec spec, TaskStatus task, int status) {
    Environment environment =
        program
            .environment()
            .with("JOBD_JOB", id)
            .with("JOBD_STATUS", Integer.toString(status))
            .with("PWD", submitDirectory);
    Program line =
        new Program(
            List.of(new Bytes("/bin/sh"), new Bytes("-c"), epilog), environment, Bytes.EMPTY);
    return new BatchCommand(line, ByteBuffer.allocate(0), umask, outputs, epilog, submitDirectory)
        .buildLaunch(
            id,
            spec,
            task,
            line,
            Launch.Location.of(submitDirectory),
            0,
            DetachedOptions.WriteMode.APPEND_OR_DISCARD);
  }

  /**
   * Returns the launch of an idle placeholder, which holds a multi-host job's slots on one of its
   * other hosts for the ranks that the job will start there.
   */
  public static TaskLaunch share(String id, ResourceRequest resources) {
    Program idle =
        new Program(
            Bytes.list("sleep", "2000000000"), Environment.EMPTY.with("JOBD_JOB", id), Bytes.EMPTY);
    Launch.StreamKind devNull = Launch.StreamKind.DEV_NULL;
    return new TaskLaunch(
        new Launch(
            idle,
            0,
            0,
            new Launch.Streams(devNull, devNull, devNull, TerminalSize.NONE),
            Launch.Location.of(new Bytes("/"))),
        new DetachedOptions(
            resources.timeLimitMillis() == 0
                ? 0
                : resources.timeLimitMillis() + SHARE_MARGIN_MILLIS,
            Bytes.EMPTY,
            Bytes.EMPTY,
            DetachedOptions.WriteMode.APPEND,
            Bytes.EMPTY,
            ByteBuffer.allocate(0)));
  }

  private TaskLaunch buildLaunch(
      String id,
      BatchSpec spec,
      TaskStatus task,
      Program command,
      Launch.Location location,
      long timeLimitMillis,
      DetachedOptions.WriteMode writeMode) {
    Bytes stdout =
        Paths.resolve(
            outputBase(location), spec.fileName(outputs.stdout(), id, task.ordinal(), task.host()));
    Bytes stderr =
        Paths.resolve(
            outputBase(location), spec.fileName(outputs.stderr(), id, task.ordinal(), task.host()));
    Launch.Streams streams =
        new Launch.Streams(
            Launch.StreamKind.DEV_NULL,
            Launch.StreamKind.FILE,
            stdout.equals(stderr) ? Launch.StreamKind.SAME_AS_STDOUT : Launch.StreamKind.FILE,
            TerminalSize.NONE);
    return new TaskLaunch(
        new Launch(command, umask, 0, streams, location),
        new DetachedOptions(
            timeLimitMillis,
            stdout,
            stderr,
            writeMode,
            Bytes.of(HostShare.hostFile(hostShares(task))),
            script));
  }

  /**
   * Returns the directory that relative output paths start from. The epilog writes beside the
   * tasks' files. A task whose host does not see the job's directory must not write into an
   * unrelated directory at the same path.
   */
  private Bytes outputBase(Launch.Location location) {
    return location.directory().equals(Launch.Location.EMPTY_DIRECTORY)
            || location.directory().equals(outputs.directory())
        ? new Bytes(".")
        : outputs.directory();
  }
}
