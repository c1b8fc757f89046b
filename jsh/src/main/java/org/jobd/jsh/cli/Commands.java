package org.jobd.jsh.cli;

import java.util.List;
import java.util.Optional;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.cli.jobctl.Jobctl;
import org.jobd.jsh.cli.jsh.Jsh;
import org.jobd.jsh.cli.jsh.JshParser;
import org.jobd.jsh.make.Jmake;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.usage.UsageException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;

/**
 * Runs the command (jsh, jobctl or jmake) that a launcher was invoked as. Not thread-safe, because
 * the parsers are reused.
 */
public final class Commands {
  private final Jsh jsh = new Jsh();
  private final Cluster cluster;
  private @Nullable Jobctl jobctl;

  public Commands(Cluster cluster) {
    this.cluster = cluster;
  }

  public void run(Invocation invocation, Caller caller) {
    if (invocation.name().equals("jobctl")) {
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

  /** Returns picocli's models of jsh and jobctl, for generating manuals. */
  public static List<CommandSpec> specs() {
    return List.of(new JshParser().spec(), new Jobctl().spec());
  }

  /** Returns the help or version text that the arguments ask for, if any. Needs no daemon. */
  public static Optional<String> help(List<Bytes> argv) {
    List<Bytes> arguments = argv.subList(1, argv.size());
    try {
      return argv.get(0).basename().is("jobctl")
          ? new Jobctl().help(arguments)
          : new JshParser().parse(arguments).options().help();
    } catch (UsageException e) {
      return Optional.empty();
    }
  }
}
