package org.jobd.jsh.cli.submit;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.job.Export;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.ScriptOptions;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.slurm.FilePatterns;
import org.jobd.jsh.slurm.JobOptions;
import org.jobd.jsh.slurm.SlurmDependencies;
import org.jobd.jsh.slurm.SlurmOption;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.slurm.SlurmTimes;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.usage.UsageException;

/**
 * Translates the options of sbatch, from a script's {@code #SBATCH} lines or from sbatch's own
 * command line, into those of {@code jobctl submit}. Each keeps the meaning that it has in Slurm,
 * or is refused.
 */
final class Sbatch {
  /**
   * The values that a file's name may hold. They are known only once the whole script has been
   * read.
   */
  record FileNameValues(String jobName, String user, boolean isArray) {}

  private final SubmitOptions options;
  private final FileNameValues fileNameValues;
  private final List<String> warnings;
  private final boolean isSbatchCommand;
  private final List<SlurmOption> given = new ArrayList<>();
  private ScriptOptions.Requeue requeue = ScriptOptions.Requeue.ALLOWED;

  /** Applying options will add to the given options and warnings. */
  Sbatch(
      SubmitOptions options,
      FileNameValues fileNameValues,
      List<String> warnings,
      boolean isSbatchCommand) {
    this.options = options;
    this.fileNameValues = fileNameValues;
    this.warnings = warnings;
    this.isSbatchCommand = isSbatchCommand;
  }

  SlurmOptions given() {
    return new SlurmOptions(given, List.of());
  }

  void apply(SlurmOption option) {
    given.add(option);
    if (JobOptions.isDropped(option)
        || (!isSbatchCommand && option.name().matches("requeue|parsable|quiet|verbose"))) {
      warnings.add(JobOptions.warning(option));
    } else if (option.argument().equals(Optional.of(""))
        && !option.name().matches("dependency|exclude|wrap")) {
      throw option.error("needs a value; write --" + option.name() + "=VALUE");
    }
    switch (option.name()) {
      case "job-name" -> set("-J", option, option.value());
      case "output" -> set("-o", option, filePattern(option));
      case "error" -> set("-e", option, filePattern(option));
      case "array" -> set("--array", option, option.value());
      case "chdir" -> set("-C", option, option.value());
      case "nodelist" -> set("-H", option, option.value());
      case "ntasks" -> set("-n", option, option.value());
      case "cpus-per-task" -> set("--cpus", option, option.value());
      case "priority" -> set("--priority", option, option.value());
      case "hold" -> set("--hold", option, "true");
      case "exclusive" ->
          set("--exclusive", option, option.require("", "write it with no value") + "true");
      case "nice" ->
          set(
              "--priority",
              option,
              Integer.toString(
                  option.argument().isEmpty()
                      ? -100
                      : -Integer.parseInt(
                          option.require(
                              "[-+]?[0-9]{1,6}", "give a whole number of up to six digits"))));
      case "time" -> applyTime(option);
      case "mem", "mem-per-cpu", "mem-per-gpu" -> applyMemory(option);
      case "requeue" -> requeue = ScriptOptions.Requeue.ALLOWED;
      case "no-requeue" -> {
        requeue = ScriptOptions.Requeue.FORBIDDEN;
        Stream.of("--retries", "--preemptible", "--checkpoint").forEach(options::unset);
      }
      case "help", "usage", "version", "wait", "wrap" -> {
        if (!option.location().isEmpty() && !(isSbatchCommand && option.name().equals("wait"))) {
          throw option.refusal(
              option.name().equals("wait")
                  ? "run `jobctl wait` with the id that is printed"
                  : "remove it from the script");
        }
      }
      default -> {} // The last of each other option is read once all are known.
    }
  }

  private void set(String name, SlurmOption source, String value) {
    try {
      options.add(name, value);
    } catch (UsageException e) {
      throw new UsageException(source.location() + e.getMessage());
    }
  }

  /** In Slurm zero means all of a node's memory. */
  private void applyMemory(SlurmOption option) {
    options.unset("--mem");
    if (option.size() == 0) {
      options.add("--exclusive", "true");
    } else if (option.name().equals("mem")) {
      set("--mem", option, option.size() + "B");
    }
  }

  private void applyTime(SlurmOption option) {
    long seconds = SlurmTimes.limitSeconds(option);
    if (seconds == 0) {
      options.unset("--time");
    } else {
      set(
          "--time",
          option,
          (isSbatchCommand ? SlurmTimes.roundUpToMinutes(seconds) : seconds) + "s");
    }
  }

  /** Translates a file name pattern. In Slurm each task of an array is a job with its own %j. */
  private String filePattern(SlurmOption option) {
    return FilePatterns.expand(
        option,
        (letter, width) -> {
          String field = width == 0 ? "%" : "%" + width;
          return switch (letter) {
            case 'j', 'J' ->
                field + (isSbatchCommand ? "J" : fileNameValues.isArray ? "j_%a" : "j");
            case 'A' -> field + (isSbatchCommand ? "A" : "j");
            case 'a' ->
                isSbatchCommand && !fileNameValues.isArray ? FilePatterns.NO_INDEX : field + "a";
            case 'N' -> "%h";
            case 'n', 't' -> FilePatterns.pad("0", width);
            case 's' -> "batch";
            case 'x' -> fileNameValues.jobName.replace("%", "%%");
            case 'u' -> fileNameValues.user.replace("%", "%%");
            default -> "%%";
          };
        });
  }

  /**
   * Returns the settings that apply to each attempt of the job.
   *
   * @param resolved the final options. If they ask for a restart, they override --no-requeue,
   *     because only a later line, the command line or the profile script can have asked for it
   */
  ScriptOptions scriptOptions(SubmitOptions resolved, int localRanks) {
    ResourceRequest resources = resolved.resources();
    boolean restarts =
        resolved.retries() > 0 || resources.preemptible() || resources.checkpoint().isEnabled();
    return new ScriptOptions(
        given()
            .last("open-mode")
            .map(
                mode ->
                    ScriptOptions.OpenMode.valueOf(
                        mode.require("(?i)append|truncate", "write append or truncate")
                            .toUpperCase(Locale.ROOT)))
            .orElse(ScriptOptions.OpenMode.AUTOMATIC),
        restarts ? ScriptOptions.Requeue.ALLOWED : requeue,
        localRanks,
        new Bytes(
            given()
                .last("input")
                .map(this::filePattern)
                .filter(file -> !file.equals("/dev/null"))
                .orElse("")),
        given().value("export").map(Bytes::new).map(Export::new).orElse(Export.ALL));
  }

  /**
   * Returns what the job waits for. An option of submit's command line overrides the conditions of
   * its kind.
   */
  JobControls controls(SubmitOptions resolved, SubmitOptions commandLine, Set<String> listedHosts) {
    Optional<SlurmOption> option = given().last("dependency");
    SlurmDependencies slurms =
        option
            .map(text -> SlurmDependencies.parse(text, listedHosts))
            .orElse(SlurmDependencies.NONE);
    List<Dependency> all = new ArrayList<>(resolved.dependencies(listedHosts));
    if (slurms.needs() == JobControls.Needs.ANY && !all.isEmpty()) {
      throw option.orElseThrow().refusal("leave out --after and --after-any");
    }
    Set<Dependency.Kind> overridden =
        commandLine.dependencies(listedHosts).stream().map(Dependency::kind).collect(toSet());
    slurms.conditions().stream()
        .filter(condition -> !overridden.contains(condition.kind()))
        .forEach(all::add);
    if (all.size() > JobControls.MAX_DEPENDENCIES) {
      throw new UsageException("a job can wait for 1,000 others at most; submit those as an array");
    }
    boolean cancels =
        given()
            .last("kill-on-invalid-dep")
            .map(kill -> kill.require("(?i)yes|no", "write yes or no").equalsIgnoreCase("yes"))
            .orElse(!isSbatchCommand);
    long now = System.currentTimeMillis();
    return new JobControls(
        resolved.flag("--hold"),
        false,
        all,
        slurms.needs(),
        cancels ? JobControls.IfUnmet.CANCEL : JobControls.IfUnmet.KEEP,
        given()
            .last("begin")
            .map(begin -> SlurmTimes.future(begin, now))
            .filter(millis -> millis > now)
            .orElse(0L),
        new BitSet(0));
  }
}
