package org.jobd.jsh.cli.slurm;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jobd.jsh.caller.CallerFiles;
import org.jobd.jsh.caller.FirstWord;
import org.jobd.jsh.cli.jobctl.JobWaiter;
import org.jobd.jsh.cli.submit.JobInput;
import org.jobd.jsh.cli.submit.SubmitOptions;
import org.jobd.jsh.cli.submit.Submitter;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.slurm.Getopt;
import org.jobd.jsh.slurm.JobOptions;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;

/** sbatch: submits a script as a detached job. */
record SbatchCommand(SlurmCall call) implements Submitter.Listener {
  /**
   * The options that Slurm's variables stand for, where {@code SBATCH_X_Y} is not simply {@code
   * --x-y}.
   */
  private static final Map<String, String> OPTION_OF_VARIABLE =
      Map.of("array-inx", "array", "timelimit", "time", "mem-per-node", "mem", "debug", "verbose");

  private static final Set<String> FLAG_VARIABLES =
      Set.of("exclusive", "ignore-pbs", "no-requeue", "requeue", "verbose", "wait");

  /** Slurm reads these variables, by the names that follow SBATCH_. Others are the user's own. */
  private static final List<String> VARIABLES =
      List.of(
          """
      ACCOUNT ARRAY_INX CLUSTERS CONSTRAINT CONTAINER CORE_SPEC CPUS_PER_GPU DEBUG DISTRIBUTION ERROR EXCLUSIVE EXPORT GET_USER_ENV GPU_BIND GPUS
      GPUS_PER_NODE GPUS_PER_TASK GRES HINT IGNORE_PBS INPUT JOB_NAME MEM_BIND MEM_PER_CPU MEM_PER_GPU MEM_PER_NODE NO_KILL NO_REQUEUE OPEN_MODE OUTPUT
      OVERCOMMIT PARTITION QOS REQUEUE RESERVATION SIGNAL SPREAD_JOB THREADS_PER_CORE TIMELIMIT WAIT WAIT_ALL_NODES WCKEY"""
              .split("\\s+"));

  static void run(SlurmCall call) {
    call.caller().checkMayRunJobs();
    new SbatchCommand(call).readScript(fromVariables(call.environment()).then(call.options()));
  }

  private static SlurmOptions fromVariables(Environment environment) {
    SlurmOptions options = new SlurmOptions(List.of(), List.of());
    for (String variable : VARIABLES) {
      String value = environment.get("SBATCH_" + variable).latin1();
      String word = variable.toLowerCase(Locale.ROOT).replace('_', '-');
      String name = OPTION_OF_VARIABLE.getOrDefault(word, word);
      if (!value.isEmpty()) {
        options =
            options.then(
                JobOptions.SBATCH.parse(
                    List.of("--" + name + (FLAG_VARIABLES.contains(name) ? "" : "=" + value)),
                    Getopt.Operands.NONE,
                    "SBATCH_" + variable + ": "));
      }
    }
    return options;
  }

  private void readScript(SlurmOptions options) {
    List<Bytes> operands = options.operands().stream().map(Bytes::new).toList();
    Optional<String> wrapped = options.value("wrap");
    if (wrapped.isPresent() && !operands.isEmpty()) {
      call.fail(
          "Script arguments not permitted with --wrap option; put the whole command in quotes");
    } else if (wrapped.isPresent()) {
      submit(options, Bytes.list("wrap"), Bytes.EMPTY, "#!/bin/sh\n" + wrapped.get() + "\n");
    } else if (operands.isEmpty()) {
      CallerFiles.readSubmitted(
          call.caller(),
          new Bytes("-"),
          text -> submit(options, Bytes.list("sbatch"), Bytes.EMPTY, text),
          cause -> call.fail("Unable to read the script from stdin: " + cause));
    } else {
      Bytes shown =
          Paths.resolve(
              call.caller().invocation().directory().path(),
              new Bytes(String.join(" ", options.operands())));
      CallerFiles.readSubmitted(
          call.caller(),
          operands.get(0),
          text -> submit(options, operands, shown, text),
          cause ->
              call.fail(
                  "Unable to open file "
                      + operands.get(0)
                      + ": "
                      + cause
                      + "; name a script, or use --wrap"));
    }
  }

  private void submit(SlurmOptions options, List<Bytes> command, Bytes shown, String script) {
    FirstWord firstWord = FirstWord.ofScript(script);
    if (firstWord.error().isPresent()) {
      call.fail("Batch script cannot be run: " + firstWord.error().get());
    } else if (!script.startsWith("#!")) {
      call.fail("This does not look like a batch script; make its first line #!/bin/sh");
    } else {
      new Submitter(call.cluster(), call.caller(), this)
          .submit(
              () ->
                  new JobInput(
                      command,
                      firstWord,
                      new SubmitOptions(),
                      new JobInput.SbatchCall(options, shown)));
    }
  }

  @Override
  public void invalid(String causeAndRemedy) {
    call.invalid(causeAndRemedy);
  }

  @Override
  public void failed(String causeAndRemedy) {
    call.fail("Batch job submission failed: " + causeAndRemedy);
  }

  @Override
  public void submitted(JobDetail job, List<String> warnings, SlurmOptions options) {
    warnings.forEach(call::warn);
    String id = job.spec().slurmJobId(job.job().id());
    if (options.has("parsable") || !options.has("quiet")) {
      call.caller().out((options.has("parsable") ? "" : "Submitted batch job ") + id + "\n");
    }
    if (!options.has("wait")) {
      call.caller().exit(0);
      return;
    }
    new JobWaiter(call.cluster(), call.caller(), progress -> {}, call::warn)
        .await(
            job.id(),
            0,
            reply -> {
              if (reply.failed()) {
                call.fail(reply.error().orElseThrow());
              } else {
                call.caller().exit(exitStatus(reply));
              }
            });
  }

  /** As in Slurm, a task that did not exit by itself counts as 1. */
  private static int exitStatus(Reply ended) {
    return ended.detail().stream()
        .flatMap(job -> job.selectedTasks().stream())
        .filter(
            task ->
                task.state() == JobStatus.State.FAILED
                    && task.ending().equals(Optional.of(Result.Ending.EXITED)))
        .mapToInt(TaskStatus::status)
        .reduce(ended.job().state() == JobStatus.State.FINISHED ? 0 : 1, Math::max);
  }
}
