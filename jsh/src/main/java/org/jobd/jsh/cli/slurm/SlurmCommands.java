package org.jobd.jsh.cli.slurm;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.slurm.Getopt;
import org.jobd.jsh.slurm.JobOptions;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.usage.Parsers;

/**
 * The entry point of Slurm's commands, which are called by their own names or as subcommands of
 * jobctl.
 */
public final class SlurmCommands {
  /** Tools choose their options by this version. */
  static final String VERSION = "22.05.8";

  public static final Set<String> NAMES =
      Set.of("sbatch", "srun", "squeue", "sinfo", "scancel", "sacct", "scontrol");

  /** sbatch and srun exit with this if an option is wrong. Every other failure gives 1. */
  private static final int EXIT_BAD_JOB_OPTION = 255;

  private record Command(
      String operands,
      Getopt getopt,
      Getopt.Operands rule,
      int usageStatus,
      Consumer<SlurmCall> action) {}

  private final Steps steps = new Steps();

  /** Returns the command's name and its arguments, if these words call one of Slurm's commands. */
  public static Optional<List<Bytes>> commandIn(List<Bytes> argv) {
    List<Bytes> words = argv.get(0).basename().is("jobctl") ? argv.subList(1, argv.size()) : argv;
    return Optional.of(words)
        .filter(
            command -> !command.isEmpty() && NAMES.contains(command.get(0).basename().latin1()));
  }

  private Command command(String name) {
    return switch (name) {
      case "sbatch" ->
          new Command(
              " [SCRIPT [ARG...]]",
              JobOptions.SBATCH,
              Getopt.Operands.END_OPTIONS,
              EXIT_BAD_JOB_OPTION,
              SbatchCommand::run);
      case "srun" ->
          new Command(
              " COMMAND [ARG...]",
              JobOptions.SRUN,
              Getopt.Operands.END_OPTIONS,
              EXIT_BAD_JOB_OPTION,
              call -> new Srun(call, steps).run());
      case "squeue" -> new Command("", Squeue.OPTIONS, Getopt.Operands.ANYWHERE, 1, Squeue::run);
      case "sinfo" -> new Command("", Sinfo.OPTIONS, Getopt.Operands.ANYWHERE, 1, Sinfo::run);
      case "scancel" ->
          new Command(" [ID...]", Scancel.OPTIONS, Getopt.Operands.ANYWHERE, 1, Scancel::run);
      case "sacct" -> new Command("", Sacct.OPTIONS, Getopt.Operands.ANYWHERE, 1, Sacct::run);
      default ->
          new Command(
              " " + Scontrol.COMMANDS,
              Scontrol.OPTIONS,
              Getopt.Operands.ANYWHERE,
              1,
              Scontrol::run);
    };
  }

  /** Runs the result of {@link #commandIn}. */
  public void run(List<Bytes> words, Cluster cluster, Caller caller) {
    String name = words.get(0).basename().latin1();
    Command command = command(name);
    SlurmCall unparsed =
        new SlurmCall(
            name, command.usageStatus, cluster, caller, new SlurmOptions(List.of(), List.of()));
    unparsed.reportingUsageErrors(
        () -> {
          SlurmCall call =
              new SlurmCall(name, command.usageStatus, cluster, caller, parse(command, words));
          JobOptions.requireThisCluster(call.options());
          help(name, command, call.options())
              .ifPresentOrElse(call::finish, () -> command.action.accept(call));
        });
  }

  /** Returns the help or version text, if the words ask for it. */
  public Optional<String> help(List<Bytes> words) {
    String name = words.get(0).basename().latin1();
    return help(name, command(name), parse(command(name), words));
  }

  private static SlurmOptions parse(Command command, List<Bytes> words) {
    return command.getopt.parse(
        words.stream().skip(1).map(Bytes::latin1).toList(), command.rule, "");
  }

  private static Optional<String> help(String name, Command command, SlurmOptions options) {
    return options
        .last("help", "usage", "version")
        .map(
            option ->
                option.name().equals("version")
                    ? "slurm " + VERSION + " (jobd " + Parsers.version() + ")\n"
                    : "Usage: "
                        + name
                        + " [OPTIONS]"
                        + command.operands
                        + "\nThis is jobd's "
                        + name
                        + ". It takes these of Slurm's options, and refuses the others:\n"
                        + command.getopt.help());
  }
}
