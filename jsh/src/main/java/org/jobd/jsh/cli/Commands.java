package org.jobd.jsh.cli;

import java.util.List;
import java.util.Optional;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.cli.jobctl.Jobctl;
import org.jobd.jsh.cli.jsh.Jsh;
import org.jobd.jsh.cli.jsh.JshParser;
import org.jobd.jsh.cli.slurm.SlurmCommands;
import org.jobd.jsh.make.Jmake;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.usage.UsageException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;

/**
 * Runs the command (jsh, jobctl, jmake or one of Slurm's) that a launcher was invoked as. Not
 * thread-safe, because the parsers are reused.
 */
public final class Commands {
  private final Jsh jsh = new Jsh();
  private final SlurmCommands slurm = new SlurmCommands();
  private final Cluster cluster;
  private @Nullable Jobctl jobctl;

  public Commands(Cluster cluster) {
    this.cluster = cluster;
  }

  public void run(Invocation invocation, Caller caller) {
    Optional<List<Bytes>> slurmCommand = SlurmCommands.commandIn(invocation.argv());
    if (slurmCommand.isPresent()) {
      slurm.run(slurmCommand.get(), cluster, caller);
    } else if (invocation.name().equals("jobctl")) {
      if (jobctl == null) {
        jobctl = new Jobctl();
      }
      jobctl.run(invocation.arguments(), cluster, caller);
    } else if (invocation.name().equals("jsh-build")) {
      Jmake.run(invocation, cluster, caller);
    } else {
      jsh.run(invocation, cluster, caller);
    }
  }

  /**
   * Returns whether users who may not run jobs can call this command. It checks their right for
   * itself.
   */
  public static boolean isOpenToEveryUser(String name) {
    return name.equals("jobctl") || SlurmCommands.NAMES.contains(name);
  }

  /** Returns picocli's models of jsh and jobctl, for generating manuals. */
  public static List<CommandSpec> specs() {
    return List.of(new JshParser().spec(), new Jobctl().spec());
  }

  /** Returns the help or version text that the arguments ask for, if any. Needs no daemon. */
  public static Optional<String> help(List<Bytes> argv) {
    List<Bytes> arguments = argv.subList(1, argv.size());
    try {
      Optional<List<Bytes>> slurmCommand = SlurmCommands.commandIn(argv);
      if (slurmCommand.isPresent()) {
        return new SlurmCommands().help(slurmCommand.get());
      }
      return argv.get(0).basename().is("jobctl")
          ? new Jobctl().help(arguments)
          : new JshParser().parse(arguments).options().help();
    } catch (UsageException e) {
      return Optional.empty();
    }
  }
}
