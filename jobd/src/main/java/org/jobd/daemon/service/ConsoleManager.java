package org.jobd.daemon.service;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jobd.daemon.config.Configuration;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.web.Console;
import org.jobd.daemon.web.ConsoleData;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts, moves and stops the web console as jobd.conf says. If no console is configured, its
 * classes are never loaded.
 */
public final class ConsoleManager {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");

  private final Supplier<ConsoleData> dataFactory;
  private @Nullable Console console;
  private Optional<Address> address = Optional.empty();

  public ConsoleManager(Supplier<ConsoleData> dataFactory) {
    this.dataFactory = dataFactory;
  }

  /**
   * Returns the error, if any, in which case the console stays at its old address. This method may
   * wait for DNS, so do not call it on the running event loop.
   */
  public synchronized Optional<String> configure(Configuration configuration) {
    Optional<Address> before = address;
    Optional<Address> wanted = configuration.settings().http();
    Optional<String> error =
        wanted.equals(before) ? Optional.empty() : moveTo(wanted, configuration);
    if (error.isPresent()) {
      moveTo(before, configuration);
    }
    return error;
  }

  /** Stops the old console first, because the two addresses may overlap. */
  private Optional<String> moveTo(Optional<Address> wanted, Configuration configuration) {
    if (console != null) {
      console.stop();
    }
    console = null;
    address = Optional.empty();
    try {
      if (wanted.isPresent()) {
        Set<String> names =
            new HashSet<>(
                List.of(
                    wanted.get().host(),
                    configuration.name(),
                    DaemonPaths.machineName().toLowerCase(Locale.ROOT)));
        configuration.ownEntry().ifPresent(own -> names.add(own.address().host()));
        console = new Console(wanted.get(), names, dataFactory.get());
        LOG.info("the console is at http://{}/", wanted.get());
      }
      address = wanted;
      return Optional.empty();
    } catch (IOException | SetupException e) {
      return Optional.of(
          "cannot serve the console on "
              + wanted.orElseThrow()
              + ": "
              + e.getMessage()
              + "; set another http in jobd.conf");
    }
  }
}
