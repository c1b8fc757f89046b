package org.jobd.jsh.cli.jobctl;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.CallerFiles;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.caller.FirstWord;
import org.jobd.jsh.cli.submit.EachList;
import org.jobd.jsh.cli.submit.JobFile;
import org.jobd.jsh.cli.submit.JobInput;
import org.jobd.jsh.cli.submit.SubmitOptions;
import org.jobd.jsh.cli.submit.Submitter;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.usage.UsageException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code jobctl submit}: queues a detached job. */
@Command(
    name = "submit",
    mixinStandardHelpOptions = true,
    sortOptions = false,
    customSynopsis = {
      "jobctl submit [OPTIONS] SCRIPT | COMMAND [ARG...]",
      "   or: jobctl submit [OPTIONS] --each FILE [COMMAND [ARG...]]",
      "   or: jobctl submit [OPTIONS] --file FILE"
    },
    description = "Queue a job that nobody waits for, and print its id once it is on disk.%n",
    footer = "%nA script may hold options in #JSH or #SBATCH lines, before its first command.")
final class SubmitCommand implements Jobctl.Subcommand {
  @Spec private @Nullable CommandSpec spec;

  @Option(
      names = "--each",
      paramLabel = "FILE",
      description = "Run each line of FILE (- for stdin), or COMMAND with each as an argument.")
  private String each = "";

  @Option(names = "--file", paramLabel = "FILE", description = "Run the named tasks of a job file.")
  private String file = "";

  @SuppressWarnings("unused")
  @Mixin
  private final SubmitOptions.SubmitOptionFields optionFields =
      new SubmitOptions.SubmitOptionFields();

  @Parameters(hidden = true)
  private List<String> words = new ArrayList<>();

  @Override
  public void run(Cluster cluster, Caller caller) {
    caller.checkMayRunJobs();
    SubmitOptions options = SubmitOptions.of(requireNonNull(spec).commandLine().getParseResult());
    List<Bytes> command = words.stream().map(Bytes::new).toList();
    Bytes jobFile = new Bytes(file);
    Bytes list = new Bytes(each);
    Submitter submitter = new Submitter(cluster, caller, new Printer(caller));
    if (!jobFile.isEmpty()) {
      if (!command.isEmpty() || !list.isEmpty()) {
        throw new UsageException(
            "--file holds the commands itself; give no command, and no --each");
      }
      read(caller, jobFile, text -> submitter.submit(() -> JobFile.job(jobFile, text, options)));
    } else if (!list.isEmpty() && command.isEmpty()) {
      read(
          caller,
          list,
          text ->
              submitter.submit(
                  () -> EachList.job(list, text, command, FirstWord.PROGRAM, options)));
    } else if (command.isEmpty()) {
      throw new UsageException("no script or command given; see `jobctl submit --help`");
    } else {
      FirstWord.find(
          caller,
          command.get(0),
          firstWord -> {
            if (list.isEmpty()) {
              submitter.submit(
                  () -> new JobInput(command, firstWord, options, new JobInput.Plain()));
            } else {
              read(
                  caller,
                  list,
                  text ->
                      submitter.submit(
                          () -> EachList.job(list, text, command, firstWord, options)));
            }
          });
    }
  }

  private static void read(Caller caller, Bytes path, Consumer<String> next) {
    CallerFiles.readSubmitted(
        caller,
        path,
        next,
        cause ->
            new Printer(caller)
                .invalid(
                    "cannot read " + path + ": " + cause + "; name a text file, or - for stdin"));
  }

  private record Printer(Caller caller) implements Submitter.Listener {
    @Override
    public void invalid(String causeAndRemedy) {
      caller.printError("jobctl", causeAndRemedy);
      caller.exit(Jobctl.EXIT_USAGE);
    }

    @Override
    public void failed(String causeAndRemedy) {
      Jobctl.fail(caller, causeAndRemedy);
    }

    @Override
    public void submitted(JobDetail job, List<String> warnings, SlurmOptions sbatchOptions) {
      warnings.forEach(warning -> caller.printError("jobctl", "warning: " + warning));
      caller.out(job.job().id() + "\n");
      caller.exit(0);
    }
  }
}
