package org.jobd.jsh.cli.submit;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.caller.FirstWord;
import org.jobd.jsh.cli.jsh.JshOptions;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.make.MakeFlags;
import org.jobd.jsh.make.RecipeContext;
import org.jobd.jsh.process.DetachedOptions;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.shell.CommandForm;
import org.jobd.jsh.shell.TypeRules;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;
import org.jobd.jsh.wire.Limits;

/** Builds a {@link Submission} from the options and the command given to {@code jobctl submit}. */
public final class SubmissionBuilder {
  private static final Pattern INTERPRETER = Pattern.compile("#![ \t]*([^ \t\n]{1,255})");
  private static final Pattern LOOKS_LIKE_FILE =
      Pattern.compile("[^/].*/.*|.*\\.(sh|bash|sbatch|slurm)");

  /** Variables that describe the current job. A job that submits another must not pass them on. */
  private static final List<String> PER_JOB_VARIABLES =
      List.of(
          "JOBD_JOB",
          "JOBD_ORIGIN",
          "JOBD_TASK",
          "JOBD_ATTEMPT",
          "JOBD_STATUS",
          "JOBD_CHECKPOINT_DIR",
          BatchCommand.RUN,
          BatchCommand.HOST_FILE);

  private final Invocation invocation;
  private final String user;
  private final List<Bytes> command;
  private final Bytes script;
  private final Directives directives;

  /** The options from the command line, the script and the job's type, in order of precedence. */
  private final SubmitOptions requested;

  /** The final options, after {@link Sbatch#resolve} and the profile script's overrides. */
  private final SubmitOptions options;

  private final Submission submission;

  /**
   * Builds the submission.
   *
   * @param overrides the options that the profile script has set
   * @throws UsageException if the job is invalid or certain to fail
   */
  public SubmissionBuilder(
      Caller caller,
      Cluster cluster,
      SubmitOptions overrides,
      SubmitOptions commandLineOptions,
      List<Bytes> command,
      FirstWord firstWord) {
    this.invocation = caller.invocation();
    this.user = caller.user();
    this.command = command;
    this.script = firstWord.script().orElse(Bytes.EMPTY);
    // The script is read twice, because a file name in one directive can depend on later
    // directives.
    SubmitOptions firstPass =
        new SubmitOptions()
            .fillFrom(overrides)
            .fillFrom(commandLineOptions)
            .fillFrom(readDirectives(new Sbatch.FileNameValues("x", user, false)).options);
    this.directives =
        readDirectives(
            new Sbatch.FileNameValues(
                (firstPass.has("-J") ? firstPass.get("-J") : command.get(0).basename()).latin1(),
                user,
                firstPass.has("--array")));
    this.requested = new SubmitOptions().fillFrom(commandLineOptions).fillFrom(directives.options);
    CommandForm form =
        script.isEmpty() && (command.size() > 1 || firstWord.equals(FirstWord.MISSING))
            ? CommandForm.withoutShellFlags(command)
            : new CommandForm.Words(command);
    String type = type(cluster, form, new SubmitOptions().fillFrom(overrides).fillFrom(requested));
    requested.fillFrom(TemplateDefaults.defaults(cluster.hosts(), type));
    this.options =
        new SubmitOptions().fillFrom(overrides).fillFrom(directives.sbatch.resolve(requested));
    if (form instanceof CommandForm.Words) {
      requireRunnable(firstWord);
    }
    BatchCommand batchCommand = batchCommand(form);
    if (batchCommand.sizeBytes() > Limits.MAX_REQUEST_BYTES) {
      throw new UsageException(
          "the script, arguments and environment are over the limit of 8 MiB; pass some in a file");
    }
    this.submission =
        new Submission(
            spec(cluster, type, form, batchCommand),
            new JobControls(options.flag("--hold"), false, options.dependencies()),
            batchCommand);
  }

  private Directives readDirectives(Sbatch.FileNameValues fileNameValues) {
    return new Directives(command.get(0).toString(), script, fileNameValues);
  }

  public Submission submission() {
    return submission;
  }

  public List<String> warnings() {
    List<String> warnings = new ArrayList<>(directives.warnings);
    if (options.has("--checkpoint") && options.has("-C")) {
      warnings.add(
          "checkpoints are kept in the directory of -C, so a host that does not share it starts afresh");
    }
    return warnings;
  }

  /** Returns the script's interpreter, if it can be checked on this host before submitting. */
  public Optional<Bytes> interpreterToCheck() {
    Matcher line = INTERPRETER.matcher(script.latin1());
    return line.lookingAt() && canCheckPathNow(false)
        ? Optional.of(new Bytes(line.group(1)))
        : Optional.empty();
  }

  /** Returns the output files that can be checked for write access before submitting. */
  public List<Bytes> filesToCheck() {
    OutputFiles outputs = submission.batchCommand().outputs();
    return Stream.of(outputs.stdout(), outputs.stderr())
        .distinct()
        .filter(
            file ->
                !Paths.dirname(file).latin1().contains("%")
                    && canCheckPathNow(!file.latin1().startsWith("/")))
        .toList();
  }

  /**
   * Returns whether the job will see a path as it is on this host at submission. That is not
   * certain if the job runs in another directory or on named hosts, or if it starts only after a
   * release or after other jobs. A relative path is in the shared directory, so hosts do not
   * matter.
   */
  private boolean canCheckPathNow(boolean relative) {
    return !options.has("-C")
        && !options.flag("--hold")
        && !options.has("--queue")
        && options.dependencies().isEmpty()
        && (relative || (hosts().isEmpty() && !options.flag("--all")));
  }

  private void requireRunnable(FirstWord firstWord) {
    String word = command.get(0).toString();
    if (firstWord.equals(FirstWord.MISSING)
        ? canCheckPathNow(LOOKS_LIKE_FILE.matcher(word).matches() && !word.startsWith("/"))
        : firstWord.error().isPresent()) {
      throw new UsageException(
          "cannot run "
              + Text.quote(word)
              + ": "
              + firstWord.error().orElseThrow()
              + "; submit a script or a command that can be run");
    }
  }

  private Set<String> hosts() {
    return JshOptions.hostsOrDefault(options.hosts(), invocation.environment());
  }

  private BatchSpec spec(
      Cluster cluster, String type, CommandForm form, BatchCommand batchCommand) {
    boolean all = options.flag("--all");
    if (all && options.has("--array")) {
      throw new UsageException(
          "--all runs one task a host, and --array one an index; give one of them");
    }
    ResourceRequest resources = options.resources();
    if (all && resources.ranks() > 0) {
      throw new UsageException(
          "--all runs one task a host, and -n one over several; give one of them");
    }
    if (all && resources.checkpoint().isEnabled()) {
      throw new UsageException(
          "a task of --all has no other host to resume on; leave out --checkpoint");
    }
    Set<String> hosts =
        all ? JshOptions.hostsForAll(cluster, hosts(), resources.requirements()) : hosts();
    boolean slotless =
        all
            && resources.cpus() == 1
            && resources.memoryBytes() == 0
            && !resources.exclusive()
            && resources.items().isEmpty();
    Constraints constraints =
        new Constraints(
            user,
            type,
            hosts,
            slotless ? 0 : resources.cpus(),
            options.has("-C") ? List.of() : List.of(invocation.directory()),
            options.queue(),
            true,
            resources);
    String name =
        options.has("-J") ? new CommandForm.Words(List.of(options.get("-J"))).name() : form.name();
    return new BatchSpec(
        name,
        constraints,
        options.array(),
        all,
        options.retries(),
        !batchCommand.epilog().isEmpty(),
        batchCommand.sizeBytes());
  }

  private String type(Cluster cluster, CommandForm form, SubmitOptions merged) {
    String given = merged.get("-t").toString();
    if (given.equals(JobTypes.LOCAL)) {
      throw new UsageException("a detached job cannot run in place; name this host with -H");
    }
    given = JshOptions.typeOrDefault(given, invocation.environment());
    return !given.isEmpty() && !given.equals(JobTypes.LOCAL)
        ? given
        : merged.flag("--all")
            ? JobTypes.DEFAULT
            : TypeRules.typeOf(form, cluster.typeRules(), false);
  }

  private BatchCommand batchCommand(CommandForm form) {
    Bytes submitDirectory = invocation.directory().path();
    Bytes directory = Paths.resolve(submitDirectory, options.get("-C"));
    if (directory.isEmpty() || (submitDirectory.isEmpty() && options.has("--then"))) {
      throw new UsageException("the current directory is gone; change to another");
    }
    if (directory.latin1().length() > Paths.MAX_BYTES) {
      throw new UsageException("-C: the path is too long; name a shorter one");
    }
    Bytes stdout =
        options.has("-o")
            ? options.file("-o")
            : new Bytes(
                options.has("--array")
                    ? "jobd-%j.%a.out"
                    : options.flag("--all") ? "jobd-%j.%h.out" : "jobd-%j.out");
    OutputFiles outputs =
        new OutputFiles(directory, stdout, options.has("-e") ? options.file("-e") : stdout);
    return new BatchCommand(
        program(form, environment(submitDirectory, directory)),
        ByteBuffer.wrap(script.toArray()),
        invocation.umask(),
        outputs,
        options.get("--then"),
        submitDirectory,
        directives.sbatch.scriptOptions(requested, options));
  }

  private Program program(CommandForm form, Environment environment) {
    Bytes shell = JshOptions.shellOrDefault(Bytes.EMPTY, environment);
    if (script.isEmpty()) {
      return form.program(shell, environment);
    }
    List<Bytes> argv = new ArrayList<>(command);
    argv.set(0, DetachedOptions.SCRIPT);
    if (!script.latin1().startsWith("#!")) {
      argv.add(0, shell);
    }
    return new Program(argv, environment, Bytes.EMPTY);
  }

  private static Environment setOrRemove(Environment environment, String name, Bytes value) {
    return value.isEmpty() ? environment.without(name) : environment.with(name, value);
  }

  private Environment environment(Bytes submitDirectory, Bytes directory) {
    Environment environment =
        RecipeContext.withoutBuildVariables(MakeFlags.withoutJobserver(invocation.environment()));
    if (environment.has(BatchCommand.HOST_FILE)) {
      environment = environment.without("HYDRA_HOST_FILE");
    }
    for (String name : PER_JOB_VARIABLES) {
      environment = environment.without(name);
    }
    if (options.has("-C")) {
      environment = environment.with("PWD", directory);
    }
    if (directives.hasSbatchLines || script.latin1().contains("SLURM_")) {
      environment =
          environment
              .with("SLURM_SUBMIT_DIR", submitDirectory)
              .with(
                  "SLURM_JOB_NAME",
                  options.has("-J") ? options.get("-J") : command.get(0).basename());
      // Ranks on one host are scheduled as one job with many CPUs, but the script sees the numbers
      // that it asked for.
      int localRanks = directives.sbatch.localRanks(requested);
      environment =
          setOrRemove(
              environment,
              "SLURM_NTASKS",
              localRanks > 0 ? Bytes.of(Integer.toString(localRanks)) : options.get("-n"));
      environment =
          setOrRemove(
              environment,
              "SLURM_CPUS_PER_TASK",
              (localRanks > 0 ? requested : options).get("--cpus"));
      // Open MPI would take SLURM_JOBID as a sign that Slurm can start its ranks.
      for (String name : List.of("OMPI_MCA_ras", "OMPI_MCA_plm", "PRTE_MCA_ras", "PRTE_MCA_plm")) {
        environment = environment.has(name) ? environment : environment.with(name, "^slurm");
      }
      for (String name : BatchCommand.SLURM_IDS) {
        environment =
            options.has("--array") || !name.contains("ARRAY")
                ? environment.with(name, "")
                : environment.without(name);
      }
    }
    return environment;
  }
}
