package org.jobd.daemon.command;

import java.nio.file.Files;
import java.util.Optional;
import java.util.stream.Stream;
import org.jobd.daemon.command.control.BackgroundDaemon;
import org.jobd.daemon.command.control.DaemonOptions;
import org.jobd.daemon.command.control.LoginSession;
import org.jobd.daemon.command.control.Ports;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.config.Initializer;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.config.SystemFiles;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code jobd start}: starts the daemon in the background. */
@Command(
    name = "start",
    mixinStandardHelpOptions = true,
    description =
        "Start the daemon in the background, and return once it is ready. On first use, set it up for this machine alone.")
final class StartCommand implements Main.Subcommand {
  @Mixin private final DaemonOptions options = new DaemonOptions();

  @Override
  public int run() throws SetupException, InterruptedException {
    DaemonPaths paths = options.paths();
    BackgroundDaemon.requireNotRunning(paths);
    if (Stream.of(paths.conf(), paths.hosts(), paths.key()).noneMatch(Files::exists)) {
      Initializer.initialize(
          paths,
          Initializer.InitialSettings.listening(
              Optional.empty(), Ports.preferringDefault(Ports.LOOPBACK)));
    }
    if (paths.system()) {
      SystemFiles.prepare(paths);
    }
    BackgroundDaemon.start(paths, options.arguments()).awaitReady();
    LoginSession.current().warning().ifPresent(text -> System.err.println("jobd: " + text));
    return 0;
  }
}
