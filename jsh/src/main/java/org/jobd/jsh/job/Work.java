package org.jobd.jsh.job;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * What a detached job runs.
 *
 * @param limitMillis for each attempt at each task; 0 for none
 * @param sequel the line of {@code --then}, or nothing
 * @param home the directory of submission, where that line runs
 */
public record Work(
    Program program,
    ByteBuffer script,
    int umask,
    Outputs outputs,
    long limitMillis,
    Bytes sequel,
    Bytes home) {
  /**
   * Slurm's names for the job, as in its %j, and for the array and the task. Each is filled in if
   * it is there and empty.
   */
  public static final List<String> SLURM_IDS =
      List.of("SLURM_JOB_ID", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID");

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
    List<String> values =
        List.of(plan.sweep().isArray() ? id + "_" + task.label() : id, id, task.label());
    for (int i = 0; i < SLURM_IDS.size(); i++) {
      String name = SLURM_IDS.get(i);
      environment =
          environment.has(name) && environment.get(name).isEmpty()
              ? environment.with(name, values.get(i))
              : environment;
    }
    boolean own =
        task.attempts() == 1 && isOwn(outputs.stdout(), plan) && isOwn(outputs.stderr(), plan);
    return start(
        id,
        task,
        program.withEnvironment(environment),
        place,
        own ? Detachment.Opening.TRUNCATE : Detachment.Opening.APPEND);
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
    return new Work(line, ByteBuffer.allocate(0), umask, outputs, 0, sequel, home)
        .start(id, task, line, Launch.Place.of(home), Detachment.Opening.APPEND_OR_DISCARD);
  }

  private Start start(
      String id, TaskStatus task, Program command, Launch.Place place, Detachment.Opening opening) {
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
        new Detachment(limitMillis, stdout, stderr, opening, script));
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
