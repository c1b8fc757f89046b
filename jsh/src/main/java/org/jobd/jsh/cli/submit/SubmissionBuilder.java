package org.jobd.jsh.cli.submit;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.cli.jsh.JshOptions;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.Export;
import org.jobd.jsh.job.ScriptOptions;
import org.jobd.jsh.job.SlurmVariables;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.shell.CommandForm;
import org.jobd.jsh.shell.TypeRules;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;
import org.jobd.jsh.wire.Limits;

/** Builds a {@link Submission} from what a user has handed in. */
final class SubmissionBuilder {
  private static final Pattern WRITTEN_FOR_SLURM = Pattern.compile("SLURM_|\\bsrun\\b");

  private final Caller caller;
  private final Cluster cluster;
  private final JobInput input;
  private final List<SubmitOptions> overrides;
  private final Directives directives;
  private final SbatchResources sbatchResources;

  /**
   * The final options: those of the profile script, the command line, the script and the job's
   * type, in order of precedence.
   */
  final SubmitOptions options;

  final Submission submission;

  /**
   * Builds the submission.
   *
   * @param overrides the options that the profile script has set for the job, or for each task of
   *     its job file; none if the script has not run
   * @throws UsageException if the job is invalid
   */
  SubmissionBuilder(Caller caller, Cluster cluster, JobInput input, List<SubmitOptions> overrides) {
    this.caller = caller;
    this.cluster = cluster;
    this.input = input;
    this.overrides = overrides;
    // The script is read twice, because a file name in one directive can depend on later
    // directives.
    SubmitOptions firstPass =
        overriding(
            new Directives(input, new Sbatch.FileNameValues("x", caller.user(), false)).options);
    this.directives =
        new Directives(
            input,
            new Sbatch.FileNameValues(
                slurmName(firstPass).latin1(), caller.user(), firstPass.has("--array")));
    SubmitOptions requested =
        new SubmitOptions().fillFrom(input.commandLine()).fillFrom(directives.options);
    String type = type(input.form(), overriding(directives.options));
    requested.fillFrom(TemplateDefaults.defaults(cluster.hosts(), type));
    if (input.sbatchCall().isPresent() && isSubmitDirectory(requested.get("-C"))) {
      requested.unset("-C");
    }
    this.sbatchResources =
        new SbatchResources(directives.sbatch.given(), requested, input.sbatchCall().isPresent());
    this.options =
        new SubmitOptions()
            .fillFrom(jobOverrides())
            .fillFrom(sbatchResources.resolve(cluster.hostNames()));
    BatchCommand command = batchCommand();
    if (command.sizeBytes() > Limits.MAX_REQUEST_BYTES) {
      throw new UsageException(
          "the script, arguments and environment are over the limit of 8 MiB; pass some in a file");
    }
    this.submission =
        new Submission(
            spec(type, command),
            directives.sbatch.controls(options, input.commandLine(), cluster.hostNames()),
            command);
  }

  /** Returns these options with those of the profile script and the command line over them. */
  private SubmitOptions overriding(SubmitOptions written) {
    return overriding(written, jobOverrides());
  }

  private SubmitOptions overriding(SubmitOptions written, SubmitOptions profiles) {
    return new SubmitOptions().fillFrom(profiles).fillFrom(input.commandLine()).fillFrom(written);
  }

  private SubmitOptions jobOverrides() {
    return input.namedTasks().isEmpty() ? overrides(0) : new SubmitOptions();
  }

  private SubmitOptions overrides(int position) {
    return overrides.isEmpty() ? new SubmitOptions() : overrides.get(position);
  }

  private Invocation invocation() {
    return caller.invocation();
  }

  private boolean isSubmitDirectory(Bytes directory) {
    return directory.latin1().matches("\\./?") || directory.equals(invocation().directory().path());
  }

  private Bytes slurmName(SubmitOptions given) {
    return given.has("-J") ? given.get("-J") : input.command().get(0).basename();
  }

  /** Returns all of sbatch's options, those of the script included. */
  SlurmOptions sbatchOptions() {
    return directives.sbatch.given();
  }

  List<String> warnings() {
    List<String> warnings = new ArrayList<>(directives.warnings);
    if (options.has("--checkpoint") && options.has("-C")) {
      warnings.add(
          "checkpoints are kept in the directory of -C, so a host that does not share it starts afresh");
    }
    if (input.source() instanceof JobInput.EachArgument
        && input.form() instanceof CommandForm.Shell shell
        && !shell.line().latin1().matches("(?s).*\\$\\{?[1@*].*")) {
      warnings.add("each line of the list is in $1, which the command does not use");
    }
    return warnings;
  }

  private BatchSpec spec(String type, BatchCommand command) {
    Bytes name =
        options.has("-J")
            ? options.get("-J")
            : input.isShellLines() ? input.command().get(0) : Bytes.EMPTY;
    return new BatchSpec(
        name.isEmpty() ? input.form().name() : new CommandForm.Words(List.of(name)).name(),
        constraints(type, options),
        options.array(),
        options.flag("--all"),
        options.retries(),
        !command.epilog().isEmpty(),
        command.sizeBytes(),
        IntStream.range(0, input.namedTasks().size()).mapToObj(this::part).toList(),
        new BitSet(0),
        isForSlurm()
            ? Optional.of(
                sbatchResources.describe(
                    input.sbatchCall().isPresent() ? OptionalLong.of(0) : OptionalLong.empty(),
                    shorten(slurmName(options)),
                    caller.uid(),
                    shorten(
                        input
                            .sbatchCall()
                            .map(JobInput.SbatchCall::shownCommand)
                            .orElse(input.command().get(0))),
                    command.outputs().directory()))
            : Optional.empty());
  }

  private static Bytes shorten(Bytes text) {
    return new Bytes(Text.shorten(text.latin1(), 1000));
  }

  private boolean isForSlurm() {
    return input.sbatchCall().isPresent()
        || directives.hasSbatchLines
        || WRITTEN_FOR_SLURM.matcher(input.script().latin1()).find();
  }

  private BatchSpec.Part part(int position) {
    JobFile.Task task = input.namedTasks().get(position);
    SubmitOptions own = overriding(task.options(), overrides(position));
    String type = type(CommandForm.Shell.ofLine(task.command()), own);
    own.fillFrom(TemplateDefaults.defaults(cluster.hosts(), type));
    return new BatchSpec.Part(
        task.name(), constraints(type, own), own.array(), own.retries(), task.after());
  }

  private Constraints constraints(String type, SubmitOptions given) {
    boolean all = given.flag("--all");
    ResourceRequest resources = sbatchResources.complete(given.resources());
    if (all && given.has("--array")) {
      throw new UsageException(
          "--all runs one task a host, and --array one an index; give one of them");
    }
    if (all && resources.ranks() > 0) {
      throw new UsageException(
          "--all runs one task a host, and -n one over several; give one of them");
    }
    if (all && resources.checkpoint().isEnabled()) {
      throw new UsageException(
          "a task of --all has no other host to resume on; leave out --checkpoint");
    }
    Set<String> hosts = JshOptions.hostsOrDefault(given.hosts(), invocation().environment());
    boolean slotless =
        all
            && resources.cpus() == 1
            && resources.memoryBytes() == 0
            && !resources.exclusive()
            && resources.items().isEmpty();
    return new Constraints(
        caller.user(),
        type,
        all ? JshOptions.hostsForAll(cluster, hosts, resources.requirements()) : hosts,
        slotless ? 0 : resources.cpus(),
        given.has("-C") ? List.of() : List.of(invocation().directory()),
        given.queue(),
        true,
        resources);
  }

  private String type(CommandForm form, SubmitOptions merged) {
    String given = merged.get("-t").toString();
    if (given.equals(JobTypes.LOCAL)) {
      throw new UsageException("a detached job cannot run in place; name this host with -H");
    }
    given = JshOptions.typeOrDefault(given, invocation().environment());
    return !given.isEmpty() && !given.equals(JobTypes.LOCAL)
        ? given
        : merged.flag("--all")
            ? JobTypes.DEFAULT
            : TypeRules.typeOf(form, cluster.typeRules(), false);
  }

  private BatchCommand batchCommand() {
    Bytes submitDirectory = invocation().directory().path();
    Bytes directory = Paths.resolve(submitDirectory, options.get("-C"));
    if (directory.isEmpty() || (submitDirectory.isEmpty() && options.has("--then"))) {
      throw new UsageException("the current directory is gone; change to another");
    }
    if (directory.latin1().length() > Paths.MAX_BYTES) {
      throw new UsageException("-C: the path is too long; name a shorter one");
    }
    Bytes stdout = options.has("-o") ? options.file("-o") : new Bytes(defaultOutput());
    ScriptOptions scriptOptions =
        directives.sbatch.scriptOptions(options, sbatchResources.localRanks);
    return new BatchCommand(
        input.program(environment(scriptOptions.export(), directory)),
        ByteBuffer.wrap(input.script().toArray()),
        invocation().umask(),
        new OutputFiles(directory, stdout, options.has("-e") ? options.file("-e") : stdout),
        options.get("--then"),
        submitDirectory,
        scriptOptions,
        input.lastArguments());
  }

  private String defaultOutput() {
    if (input.sbatchCall().isPresent() && !options.flag("--all")) {
      return options.has("--array") ? "slurm-%A_%a.out" : "slurm-%J.out";
    }
    return options.has("--array") || !input.namedTasks().isEmpty()
        ? "jobd-%j.%a.out"
        : options.flag("--all") ? "jobd-%j.%h.out" : "jobd-%j.out";
  }

  private Environment environment(Export export, Bytes directory) {
    Environment callers = SubmitEnvironment.of(invocation());
    Environment environment =
        export.apply(isForSlurm() ? SlurmVariables.without(callers) : callers);
    return options.has("-C") ? environment.with("PWD", directory) : environment;
  }
}
