package org.jobd.daemon.command;

import java.nio.file.Files;
import java.util.Optional;
import java.util.stream.Stream;
import org.jobd.daemon.command.control.Background;
import org.jobd.daemon.command.control.Ports;
import org.jobd.daemon.command.control.Where;
import org.jobd.daemon.config.Initializer;
import org.jobd.daemon.config.Layout;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.config.SystemFiles;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "start",
    mixinStandardHelpOptions = true,
    description =
        "Start the daemon in the background, and return once it is ready. On first use, set it up for this machine alone.")
final class StartCommand implements Main.Subcommand {
  @Mixin private final Where where = new Where();

  @Override
  public int run() throws SetupException, InterruptedException {
    Layout layout = where.layout();
    Background.requireNone(layout);
    if (Stream.of(layout.conf(), layout.hosts(), layout.key()).noneMatch(Files::exists)) {
      Initializer.initialize(
          layout,
          Initializer.Wishes.listening(Optional.empty(), Ports.preferringDefault(Ports.LOOPBACK)));
    }
    if (layout.system()) {
      SystemFiles.prepare(layout);
    }
    Background.start(layout, where.arguments()).awaitReady();
    return 0;
  }
}
