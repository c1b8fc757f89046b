package org.jobd.jsh.cli.submit;

import java.util.Iterator;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.FirstWord;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.shell.CommandForm;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;
import org.jobd.jsh.wire.FromLauncher;

/**
 * Checks a job's program, interpreter and output files before it is submitted, so that one which is
 * certain to fail is refused.
 */
record PathChecks(Caller caller, JobInput input, SubmitOptions options, Submission submission) {
  private static final Pattern INTERPRETER = Pattern.compile("#![ \t]*([^ \t\n]{1,255})");
  private static final Pattern LOOKS_LIKE_FILE =
      Pattern.compile("[^/].*/.*|.*\\.(sh|bash|sbatch|slurm)");

  /** Throws {@link UsageException} if the job's first word cannot be run. */
  void requireRunnable() {
    String word = input.command().get(0).toString();
    FirstWord firstWord = input.firstWord();
    if (input.form() instanceof CommandForm.Words
        && (firstWord.equals(FirstWord.MISSING)
            ? canCheckNow(LOOKS_LIKE_FILE.matcher(word).matches() && !word.startsWith("/"))
            : firstWord.error().isPresent())) {
      throw new UsageException(
          "cannot run "
              + Text.quote(word)
              + ": "
              + firstWord.error().orElseThrow()
              + "; submit a script or a command that can be run");
    }
  }

  void checkFiles(Runnable passed, Consumer<String> failed) {
    OutputFiles outputs = submission.batchCommand().outputs();
    Iterator<Bytes> files =
        Stream.of(outputs.stdout(), outputs.stderr())
            .distinct()
            .filter(
                file ->
                    !Paths.dirname(file).latin1().contains("%")
                        && canCheckNow(!file.latin1().startsWith("/")))
            .iterator();
    Matcher line = INTERPRETER.matcher(input.script().latin1());
    if (!line.lookingAt() || !canCheckNow(false)) {
      checkOutputs(files, passed, failed);
      return;
    }
    Bytes interpreter = new Bytes(line.group(1));
    caller.fetch(
        interpreter,
        0,
        0,
        found -> {
          if (found.executable()) {
            checkOutputs(files, passed, failed);
          } else {
            failed.accept(
                "the script's interpreter " + interpreter + " cannot be run; correct its #! line");
          }
        });
  }

  /**
   * Returns whether the job will see a path as it is on this host at submission. That is not
   * certain if the job runs in another directory or on named hosts, or if it starts only later. A
   * relative path is in the shared directory, so hosts do not matter.
   */
  private boolean canCheckNow(boolean relative) {
    return !options.has("-C")
        && !options.has("--queue")
        && submission.controls().mayStart()
        && submission.controls().dependencies().isEmpty()
        && (relative || submission.spec().constraints().hosts().isEmpty());
  }

  private void checkOutputs(Iterator<Bytes> files, Runnable passed, Consumer<String> failed) {
    if (!files.hasNext()) {
      passed.run();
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
                directory ->
                    whyUnwritable(file, found, directory)
                        .ifPresentOrElse(
                            cause ->
                                failed.accept(
                                    "the job could not write "
                                        + file
                                        + ": "
                                        + cause
                                        + "; name another file with -o or -e"),
                            () -> checkOutputs(files, passed, failed))));
  }

  private static Optional<String> whyUnwritable(
      Bytes path, FromLauncher.Fetched file, FromLauncher.Fetched directory) {
    if (file.kind() == FromLauncher.Fetched.Kind.DIRECTORY) {
      return Optional.of("it is a directory");
    } else if (file.kind() != FromLauncher.Fetched.Kind.MISSING) {
      return file.writable() ? Optional.empty() : Optional.of("permission denied");
    } else if (directory.kind() != FromLauncher.Fetched.Kind.DIRECTORY) {
      return Optional.of("there is no directory " + Paths.dirname(path));
    }
    return directory.writable() ? Optional.empty() : Optional.of("its directory cannot be written");
  }
}
