package org.jobd.daemon.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jobd.daemon.command.control.DaemonOptions;
import org.jobd.daemon.config.Configuration;
import org.jobd.daemon.config.DaemonPaths;
import org.jobd.daemon.config.Initializer;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.model.KnownHost;
import org.jobd.daemon.peer.ssh.KeyScan;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code jobd trust}: adds other hosts to jobd.hosts. */
@Command(
    name = "trust",
    mixinStandardHelpOptions = true,
    description = "Fetch the keys of running daemons, show them, ask, and add them to jobd.hosts.")
final class TrustCommand implements Main.Subcommand {
  @Mixin private final DaemonOptions options = new DaemonOptions();

  @Parameters(paramLabel = "HOST[:PORT]", arity = "1..*", description = "Where each listens.")
  private List<String> hosts = List.of();

  @Override
  public int run() throws SetupException {
    DaemonPaths paths = options.paths();
    Configuration.read(paths);
    BufferedReader answers = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    int status = 0;
    for (String host : hosts) {
      try {
        trust(paths, host, answers);
      } catch (SetupException e) {
        System.err.println(e.line());
        status = 1;
      }
    }
    return status;
  }

  private static void trust(DaemonPaths paths, String typed, BufferedReader answers)
      throws SetupException {
    try {
      KnownHost host = KeyScan.fetch(Address.parse(typed));
      Optional<KnownHost> listed =
          Configuration.read(paths).listed().stream()
              .filter(known -> known.name().equals(host.name()))
              .findFirst();
      if (listed.isPresent()) {
        if (!listed.get().key().equals(host.key())) {
          throw new SetupException(
              host.name()
                  + " is listed with another key than its "
                  + host.key().fingerprint()
                  + "; if that was changed on purpose, remove its line from "
                  + paths.hosts());
        }
        System.out.println(host.name() + " is already trusted.");
        return;
      }
      System.out.println(
          host.name() + " at " + host.address() + " has the key " + host.key().fingerprint());
      System.out.print(
          "Compare that with `jobd check` there. Let it run commands here as "
              + (paths.system() ? "any ordinary user" : "you")
              + "? [y/N] ");
      System.out.flush();
      if (!Objects.requireNonNullElse(answers.readLine(), "").strip().matches("(?i)y|yes")) {
        throw new SetupException(host.name() + " was not added");
      }
      Initializer.append(paths, host.name() + " " + host.address() + " " + host.key());
      System.out.println(
          "Added " + host.name() + " to " + paths.hosts() + ". It must trust this host too.");
    } catch (IllegalArgumentException e) {
      throw new SetupException(String.valueOf(e.getMessage()));
    } catch (IOException e) {
      throw SetupException.cannot("fetch the key of " + typed, e);
    }
  }
}
