package org.jobd.daemon.command;

import java.nio.file.Path;
import java.util.List;
import org.jobd.daemon.config.Layout;
import org.jobd.daemon.config.SetupException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option that every subcommand takes: which daemon is meant. */
final class Where {
  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "Keep all files in DIR, not in ~/.config/jobd and ~/.local/state/jobd.")
  private @Nullable Path directory;

  Layout layout() throws SetupException {
    return directory != null
        ? Layout.inDirectory(directory)
        : Layout.personal(System.getenv(), Layout.machineName());
  }

  /** Returns the words that make another subcommand mean the same daemon. */
  List<String> arguments() throws SetupException {
    return directory == null ? List.of() : List.of("--dir", layout().config().toString());
  }
}
