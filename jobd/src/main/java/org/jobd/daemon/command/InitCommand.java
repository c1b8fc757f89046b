package org.jobd.daemon.command;

import java.util.Optional;
import java.util.function.Function;
import org.jobd.daemon.command.control.DaemonOptions;
import org.jobd.daemon.config.Configuration;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.config.Initializer;
import org.jobd.daemon.config.Settings;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.model.Address;
import org.jobd.jsh.text.HostNames;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code jobd init}: creates a daemon's missing files. */
@Command(
    name = "init",
    mixinStandardHelpOptions = true,
    description =
        "Make the key, jobd.conf and jobd.hosts if they are missing, and print this host's line for the others' jobd.hosts.")
final class InitCommand implements Main.Subcommand {
  @Mixin private final DaemonOptions options = new DaemonOptions();

  @Option(names = "--name", paramLabel = "NAME", description = "Default: the machine's name.")
  private @Nullable String name;

  @Option(names = "--listen", paramLabel = "ADDR:PORT", description = "Default: 0.0.0.0:7022.")
  private @Nullable String listen;

  @Option(
      names = "--service-user",
      paramLabel = "NAME",
      description = "With --system, whom the JVM runs as. Default: jobd.")
  private @Nullable String serviceUser;

  @Override
  public int run() throws SetupException {
    DaemonPaths paths = options.paths();
    if (serviceUser != null && !paths.system()) {
      throw new SetupException("--service-user is for a system daemon; add --system");
    }
    Initializer.InitialSettings initial =
        new Initializer.InitialSettings(
            parse("--name", name, HostNames::normalize),
            parse("--listen", listen, Address::parse),
            parse("--service-user", serviceUser, Settings::checkUserName));
    Configuration configuration = Initializer.initialize(paths, initial);
    if (!initial.matches(configuration)) {
      System.err.println(
          "jobd: " + paths.conf() + " exists and was left as it is; make your changes there");
    } else if (listen == null && configuration.listen().isLoopback()) {
      System.err.println(
          "jobd: this host listens on loopback only; for others to reach it, change listen in "
              + paths.conf()
              + " and its line in jobd.hosts");
    }
    System.out.println(configuration.hostsLine());
    return 0;
  }

  private static <T> Optional<T> parse(
      String option, @Nullable String value, Function<String, T> parser) throws SetupException {
    try {
      return Optional.ofNullable(value).map(parser);
    } catch (IllegalArgumentException e) {
      throw new SetupException(option + ": " + e.getMessage());
    }
  }
}
