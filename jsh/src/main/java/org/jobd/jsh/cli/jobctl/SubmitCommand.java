package org.jobd.jsh.cli.jobctl;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.caller.FirstWord;
import org.jobd.jsh.cli.submit.ProfileScript;
import org.jobd.jsh.cli.submit.SubmissionBuilder;
import org.jobd.jsh.cli.submit.SubmitOptions;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jobd.jsh.usage.UsageException;
import org.jobd.jsh.wire.FromLauncher;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code jobctl submit}: checks a detached job and queues it. */
@Command(
    name = "submit",
    mixinStandardHelpOptions = true,
    sortOptions = false,
    customSynopsis = "jobctl submit [OPTIONS] SCRIPT | COMMAND [ARG...]",
    description = "Queue a job that nobody waits for, and print its id once it is on disk.%n",
    footer = "%nA script may hold options in #JSH or #SBATCH lines, before its first command.")
final class SubmitCommand implements Jobctl.Subcommand {
  @Spec private @Nullable CommandSpec spec;

  @SuppressWarnings("unused")
  @Mixin
  private final SubmitOptions.SubmitOptionFields optionFields =
      new SubmitOptions.SubmitOptionFields();

  @Parameters(hidden = true)
  private List<String> words = new ArrayList<>();

  @Override
  public void run(Cluster cluster, Caller caller) {
    caller.checkMayRunJobs();
    SubmitOptions commandLineOptions =
        SubmitOptions.of(requireNonNull(spec).commandLine().getParseResult());
    List<Bytes> command = words.stream().map(Bytes::new).toList();
    if (command.isEmpty()) {
      throw new UsageException("no script or command given; see `jobctl submit --help`");
    }
    FirstWord.find(
        caller,
        command.get(0),
        firstWord ->
            Jobctl.reportingUsageErrors(
                caller,
                () ->
                    runProfileScript(
                        cluster,
                        caller,
                        command,
                        overrides ->
                            new SubmissionBuilder(
                                caller,
                                cluster,
                                overrides,
                                commandLineOptions,
                                command,
                                firstWord))));
  }

  /**
   * Runs the profile script, and then checks and submits the job.
   *
   * @param buildWith builds the submission with the given options overriding all others
   */
  private static void runProfileScript(
      Cluster cluster,
      Caller caller,
      List<Bytes> command,
      Function<SubmitOptions, SubmissionBuilder> buildWith) {
    SubmissionBuilder withoutOverrides = buildWith.apply(new SubmitOptions());
    cluster.runProfileScript(
        () -> ProfileScript.describe(withoutOverrides.submission(), command),
        answer ->
            Jobctl.reportingUsageErrors(
                caller,
                () ->
                    checkAndSubmit(
                        cluster,
                        caller,
                        answer.isBlank()
                            ? withoutOverrides
                            : buildWith.apply(ProfileScript.parseOverrides(answer)))),
        error ->
            Jobctl.fail(caller, "the profile script " + error + "; mend profile in jobd.conf"));
  }

  private static void checkAndSubmit(Cluster cluster, Caller caller, SubmissionBuilder builder) {
    Runnable next =
        () ->
            checkFiles(
                caller, builder.filesToCheck().iterator(), () -> submit(cluster, caller, builder));
    builder
        .interpreterToCheck()
        .ifPresentOrElse(
            interpreter ->
                caller.fetch(
                    interpreter,
                    0,
                    0,
                    found -> {
                      if (found.executable()) {
                        next.run();
                      } else {
                        Jobctl.fail(
                            caller,
                            "the script's interpreter "
                                + interpreter
                                + " cannot be run; correct its #! line");
                      }
                    }),
            next);
  }

  private static void submit(Cluster cluster, Caller caller, SubmissionBuilder builder) {
    cluster.submit(
        builder.submission(),
        reply -> {
          if (reply.failed()) {
            Jobctl.fail(caller, reply.error().orElseThrow());
            return;
          }
          builder.warnings().forEach(warning -> caller.printError("jobctl", "warning: " + warning));
          caller.out(reply.job().id() + "\n");
          caller.exit(0);
        });
  }

  private static void checkFiles(Caller caller, Iterator<Bytes> files, Runnable next) {
    if (!files.hasNext()) {
      next.run();
      return;
    }
    Bytes file = files.next();
    caller.fetch(
        file,
        0,
        0,
        found ->
            caller.fetch(
                Paths.dirname(file),
                0,
                0,
                directory -> {
                  Optional<String> error =
                      found.kind() == FromLauncher.Fetched.Kind.DIRECTORY
                          ? Optional.of("it is a directory")
                          : found.kind() != FromLauncher.Fetched.Kind.MISSING
                              ? (found.writable()
                                  ? Optional.empty()
                                  : Optional.of("permission denied"))
                              : directory.kind() != FromLauncher.Fetched.Kind.DIRECTORY
                                  ? Optional.of("there is no directory " + Paths.dirname(file))
                                  : directory.writable()
                                      ? Optional.empty()
                                      : Optional.of("its directory cannot be written");
                  if (error.isEmpty()) {
                    checkFiles(caller, files, next);
                  } else {
                    Jobctl.fail(
                        caller,
                        "the job could not write "
                            + file
                            + ": "
                            + error.get()
                            + "; name another file with -o or -e");
                  }
                }));
  }
}
