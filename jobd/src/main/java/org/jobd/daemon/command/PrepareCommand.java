package org.jobd.daemon.command;

import org.jobd.daemon.command.control.DaemonOptions;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.config.Settings;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.config.SystemFiles;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/**
 * The hidden subcommand that does root's setup for {@code jobd run --system}. It prints the service
 * user and the minimum uid, which bin/jobd passes to jobd-spawn.
 */
@Command(name = "prepare", hidden = true)
final class PrepareCommand implements Main.Subcommand {
  @Mixin private final DaemonOptions options = new DaemonOptions();

  @Override
  public int run() throws SetupException {
    DaemonPaths paths = options.paths();
    if (!paths.system()) {
      throw new SetupException("prepare is a part of `jobd run --system`; run that instead");
    }
    Settings settings = SystemFiles.prepare(paths);
    System.out.println(settings.serviceUser() + " " + settings.minUid());
    return 0;
  }
}
