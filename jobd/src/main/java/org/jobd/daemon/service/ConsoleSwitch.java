package org.jobd.daemon.service;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jobd.daemon.config.Layout;
import org.jobd.daemon.config.Setup;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.web.Console;
import org.jobd.daemon.web.Source;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a console running where jobd.conf says. With none configured, none of its classes is
 * loaded.
 */
public final class ConsoleSwitch {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");

  private final Supplier<Source> source;
  private @Nullable Console console;
  private Optional<Address> address = Optional.empty();

  public ConsoleSwitch(Supplier<Source> source) {
    this.source = source;
  }

  /**
   * Returns the trouble, if any. The console then stays where it was. It may wait for a name
   * server, so it is not for the running loop.
   */
  public synchronized String configure(Setup setup) {
    Optional<Address> before = address;
    Optional<Address> wanted = setup.settings().http();
    String trouble = wanted.equals(before) ? "" : moveTo(wanted, setup);
    if (!trouble.isEmpty()) {
      moveTo(before, setup);
    }
    return trouble;
  }

  /** The old one is stopped first, since the two addresses may overlap. */
  private String moveTo(Optional<Address> wanted, Setup setup) {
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
                    setup.name(),
                    Layout.machineName().toLowerCase(Locale.ROOT)));
        setup.own().ifPresent(own -> names.add(own.address().host()));
        console = new Console(wanted.get(), names, source.get());
        LOG.info("the console is at http://{}/", wanted.get());
      }
      address = wanted;
      return "";
    } catch (IOException | SetupException e) {
      return "cannot serve the console on "
          + wanted.orElseThrow()
          + ": "
          + e.getMessage()
          + "; set another http in jobd.conf";
    }
  }
}
