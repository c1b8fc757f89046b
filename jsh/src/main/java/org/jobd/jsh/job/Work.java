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
  /** Slurm's name for JOBD_TASK, which is filled in if the submission left a place for it. */
  public static final String SLURM_TASK = "SLURM_ARRAY_TASK_ID";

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
      environment =
          environment.has(SLURM_TASK) ? environment.with(SLURM_TASK, task.label()) : environment;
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
    Bytes stdout = Outputs.expand(outputs.stdout(), id, task);
    Bytes stderr = Outputs.expand(outputs.stderr(), id, task);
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
}
