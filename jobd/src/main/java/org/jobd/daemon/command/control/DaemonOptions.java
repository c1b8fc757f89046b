package org.jobd.daemon.command.control;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.config.SetupException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;

/** The options that every subcommand takes, which select the daemon to act on. */
public final class DaemonOptions {
  /** Keeps --system out of the help of a subcommand that refuses it. */
  public static final class HideSystemOption implements IModelTransformer {
    @Override
    public CommandSpec transform(CommandSpec command) {
      OptionSpec system = command.findOption("--system");
      return command.remove(system).addOption(system.toBuilder().hidden(true).build());
    }
  }

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "Keep all files in DIR, and not in the usual places.")
  private @Nullable Path directory;

  @Option(
      names = "--system",
      description = "The daemon that serves every user, set up in /etc, and not your own.")
  private boolean system;

  public DaemonPaths paths() throws SetupException {
    if (directory != null) {
      return DaemonPaths.inDirectory(directory, system);
    }
    return system
        ? DaemonPaths.systemWide()
        : DaemonPaths.personal(System.getenv(), DaemonPaths.machineName());
  }

  /** Returns the daemon's paths, for a subcommand that refuses --system. */
  public DaemonPaths personalPaths() throws SetupException {
    if (system) {
      throw new SetupException("a cluster from `jobd up` is personal; leave --system out");
    }
    return paths();
  }

  /** Returns the arguments that select the same daemon in another subcommand. */
  public List<String> arguments() throws SetupException {
    List<String> words = new ArrayList<>(system ? List.of("--system") : List.of());
    if (directory != null) {
      words.addAll(List.of("--dir", paths().config().toString()));
    }
    return words;
  }
}
