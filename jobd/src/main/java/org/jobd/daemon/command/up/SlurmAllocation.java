package org.jobd.daemon.command.up;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.daemon.command.control.ExternalPrograms;

/**
 * A submitted Slurm job, and the Slurm commands that act on it. A job number is unique only within
 * one Slurm cluster.
 *
 * @param cluster empty for the default Slurm cluster
 */
public record SlurmAllocation(String number, Optional<String> cluster) {
  private static final Pattern PARSABLE = Pattern.compile("([0-9]+)(?:;(.+)?)?");

  /**
   * Variables that would make sbatch wait, submit several jobs, redirect the script or signal it.
   */
  private static final Pattern UNSET_FOR_SBATCH =
      Pattern.compile("SBATCH_(WAIT|ARRAY_INX|INPUT|OUTPUT|ERROR|SIGNAL|REQUEUE|DEBUG)");

  /**
   * Variables that would hide the job, or direct a command at another cluster. jobd-slurm unsets
   * them too.
   */
  private static final Pattern UNSET_FOR_OTHER_COMMANDS =
      Pattern.compile("SLURM_CLUSTERS|(SQUEUE|SCANCEL|SCONTROL)_.*");

  /** Reads what {@code sbatch --parsable} prints: NUMBER or NUMBER;CLUSTER. */
  static Optional<SlurmAllocation> parse(String text) {
    Matcher parts = PARSABLE.matcher(text.strip());
    return parts.matches()
        ? Optional.of(new SlurmAllocation(parts.group(1), Optional.ofNullable(parts.group(2))))
        : Optional.empty();
  }

  /** Runs sbatch in its own session, where Ctrl-C does not reach it. */
  static ExternalPrograms.ProgramResult sbatch(List<String> arguments)
      throws IOException, InterruptedException {
    return run(
        Stream.concat(Stream.of("setsid", "sbatch", "--parsable"), arguments.stream()),
        UNSET_FOR_SBATCH);
  }

  /** Returns the job's id in the form that {@link #parse} reads. */
  public String parsable() {
    return number + cluster.map(name -> ";" + name).orElse("");
  }

  /**
   * Returns the job's state and reason, or squeue's error message. Returns empty once the job has
   * ended.
   */
  Optional<String> state() throws IOException, InterruptedException {
    String output =
        runInCluster("squeue", "--noheader", "--jobs=" + number, "--format=%T (%r)").output();
    return output.contains("Invalid job id")
        ? Optional.empty()
        : output
            .lines()
            .filter(line -> !line.isBlank() && !line.startsWith("CLUSTER: "))
            .reduce((earlier, later) -> later);
  }

  ExternalPrograms.ProgramResult cancel() throws IOException, InterruptedException {
    return runInCluster("scancel", number);
  }

  /** Returns the address of a node in this job's Slurm cluster. */
  String addressOf(String node) throws IOException, InterruptedException {
    Matcher address =
        Pattern.compile("NodeAddr=(\\S+)")
            .matcher(runInCluster("scontrol", "show", "node", node).output());
    return address.find() ? address.group(1) : node;
  }

  private ExternalPrograms.ProgramResult runInCluster(String program, String... arguments)
      throws IOException, InterruptedException {
    return run(
        Stream.of(
                Stream.of(program),
                cluster.map(name -> "--clusters=" + name).stream(),
                Stream.of(arguments))
            .flatMap(words -> words),
        UNSET_FOR_OTHER_COMMANDS);
  }

  private static ExternalPrograms.ProgramResult run(Stream<String> command, Pattern removed)
      throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder(command.toList());
    builder.environment().keySet().removeIf(removed.asMatchPredicate());
    return ExternalPrograms.run(builder);
  }

  @Override
  public String toString() {
    return "Slurm job " + number + cluster.map(name -> " of cluster " + name).orElse("");
  }
}
