package org.jobd.jsh.job;

import java.nio.ByteBuffer;
import java.util.List;
import org.jobd.jsh.process.Detachment;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.Window;
import org.jobd.jsh.resource.Share;
import org.jobd.jsh.resource.Terms;
import org.jobd.jsh.status.Outputs;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;

/**
 * What a detached job runs.
 *
 * @param sequel the line of {@code --then}, or nothing
 * @param home the directory of submission, where that line runs
 */
public record Work(
    Program program,
    ByteBuffer script,
    int umask,
    Outputs outputs,
    Bytes sequel,
    Bytes home,
    ScriptOptions options) {
  /**
   * Slurm's two names for the job, as in its %j, and for the array and the task. Each is filled in
   * if it is there and empty.
   */
  public static final List<String> SLURM_IDS =
      List.of("SLURM_JOB_ID", "SLURM_JOBID", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID");

  /** The variable that marks a job over several hosts, and all that it starts. */
  public static final String HOST_FILE = "JOBD_HOSTFILE";

  /** A share outlasts its job's time limit by this much, so that it is not the first to end. */
  private static final long SHARE_MARGIN_MILLIS = 10_000;

  private static final String NOT_REQUEUED =
      "echo 'jobd: this job was interrupted, and #SBATCH --no-requeue forbids a second start; submit it again' >&2; exit 255";

  /** Of a job with no {@code #SBATCH} lines. */
  public Work(
      Program program, ByteBuffer script, int umask, Outputs outputs, Bytes sequel, Bytes home) {
    this(program, script, umask, outputs, sequel, home, ScriptOptions.DEFAULT);
  }

  /** One attempt at one task, as its host is sent it. */
  public record Start(Launch launch, Detachment detachment) {}

  public int bytes() {
    return script.remaining()
        + sequel.latin1().length()
        + program.environment().block().latin1().length()
        + program.argv().stream().mapToInt(word -> word.latin1().length() + 1).sum();
  }

  public Start task(String id, Plan plan, TaskStatus task, Launch.Place place) {
    Environment environment =
        program
            .environment()
            .with("JOBD_JOB", id)
            .with("JOBD_ATTEMPT", Integer.toString(task.attempts()));
    if (plan.sweep().isArray()) {
      environment = environment.with("JOBD_TASK", task.label());
    }
    String taskId = plan.sweep().isArray() ? id + "_" + task.label() : id;
    List<String> values = List.of(taskId, taskId, id, task.label());
    for (int i = 0; i < SLURM_IDS.size(); i++) {
      String name = SLURM_IDS.get(i);
      environment =
          environment.has(name) && environment.get(name).isEmpty()
              ? environment.with(name, values.get(i))
              : environment;
    }
    if (!ranks(task).isEmpty()) {
      environment = environment.with(HOST_FILE, Detachment.HOST_FILE);
    }
    long limitMillis = plan.needs().terms().limitMillis();
    if (task.attempts() > 1 && options.requeue() == ScriptOptions.Requeue.FORBIDDEN) {
      // A workstation evicts any job when its owner returns, and the task is then queued again.
      Program refusal =
          new Program(Bytes.list("/bin/sh", "-c", NOT_REQUEUED), environment, Bytes.EMPTY);
      return start(id, task, refusal, place, limitMillis, Detachment.Opening.APPEND);
    }
    return start(
        id, task, program.withEnvironment(environment), place, limitMillis, opening(plan, task));
  }

  private List<Share> ranks(TaskStatus task) {
    return task.shares().isEmpty() && options.localRanks() > 0
        ? List.of(new Share(task.host(), options.localRanks()))
        : task.shares();
  }

  private Detachment.Opening opening(Plan plan, TaskStatus task) {
    boolean truncate =
        switch (options.openMode()) {
          case APPEND -> false;
          case TRUNCATE -> true;
          case AUTOMATIC ->
              task.attempts() == 1
                  && isOwn(outputs.stdout(), plan)
                  && isOwn(outputs.stderr(), plan);
        };
    return truncate ? Detachment.Opening.TRUNCATE : Detachment.Opening.APPEND;
  }

  /** No task may wipe out what another has written. */
  private static boolean isOwn(Bytes pattern, Plan plan) {
    return plan.tasks() == 1
        || Outputs.uses(pattern, 'a')
        || (plan.everyHost() && Outputs.uses(pattern, 'h'))
        || pattern.is("/dev/null");
  }

  /** The job's files may be on other hosts' disks, and the line must run even so. */
  public Start sequel(String id, TaskStatus task, int status) {
    Environment environment =
        program
            .environment()
            .with("JOBD_JOB", id)
            .with("JOBD_STATUS", Integer.toString(status))
            .with("PWD", home);
    Program line =
        new Program(
            List.of(new Bytes("/bin/sh"), new Bytes("-c"), sequel), environment, Bytes.EMPTY);
    return new Work(line, ByteBuffer.allocate(0), umask, outputs, sequel, home)
        .start(id, task, line, Launch.Place.of(home), 0, Detachment.Opening.APPEND_OR_DISCARD);
  }

  /**
   * Returns what keeps a job's slots on its other hosts, for the ranks that it will start there.
   */
  public static Start share(String id, Terms terms) {
    Program idle =
        new Program(
            Bytes.list("sleep", "2000000000"), Environment.EMPTY.with("JOBD_JOB", id), Bytes.EMPTY);
    Launch.Plumbing nothing = Launch.Plumbing.DEV_NULL;
    return new Start(
        new Launch(
            idle,
            0,
            0,
            new Launch.Streams(nothing, nothing, nothing, Window.NONE),
            Launch.Place.of(new Bytes("/"))),
        new Detachment(
            terms.limitMillis() == 0 ? 0 : terms.limitMillis() + SHARE_MARGIN_MILLIS,
            Bytes.EMPTY,
            Bytes.EMPTY,
            Detachment.Opening.APPEND,
            Bytes.EMPTY,
            ByteBuffer.allocate(0)));
  }

  private Start start(
      String id,
      TaskStatus task,
      Program command,
      Launch.Place place,
      long limitMillis,
      Detachment.Opening opening) {
    Bytes stdout = Paths.resolve(base(place), Outputs.expand(outputs.stdout(), id, task));
    Bytes stderr = Paths.resolve(base(place), Outputs.expand(outputs.stderr(), id, task));
    Launch.Streams streams =
        new Launch.Streams(
            Launch.Plumbing.DEV_NULL,
            Launch.Plumbing.FILE,
            stdout.equals(stderr) ? Launch.Plumbing.SAME_AS_STDOUT : Launch.Plumbing.FILE,
            Window.NONE);
    return new Start(
        new Launch(command, umask, 0, streams, place),
        new Detachment(
            limitMillis, stdout, stderr, opening, Bytes.of(Share.hostFile(ranks(task))), script));
  }

  /**
   * The sequel writes beside the tasks; but a task that could not have its directory must not write
   * into another at that path.
   */
  private Bytes base(Launch.Place place) {
    return place.directory().equals(Launch.Place.NOWHERE)
            || place.directory().equals(outputs.directory())
        ? new Bytes(".")
        : outputs.directory();
  }
}
