package org.jobd.daemon.command.up;

import java.io.IOException;
import java.util.Locale;
import org.jobd.daemon.command.control.ExternalPrograms;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.model.Address;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.Text;

/**
 * A host argument of {@code jobd up --ssh}: {@code [USER@]HOST[:PORT]}.
 *
 * @param destination the argument for ssh
 * @param port the port of the host's jobd, not of its sshd
 */
record SshHost(String name, String destination, int port) {
  static SshHost parse(String text) throws SetupException {
    int at = text.lastIndexOf('@') + 1;
    try {
      if (text.startsWith("-") || !text.matches("\\S+")) {
        throw new IllegalArgumentException(
            Text.quote(text) + " is not a host; write [USER@]HOST[:PORT]");
      }
      Address address = Address.parse(text.substring(at));
      int start =
          text.toLowerCase(Locale.ROOT).indexOf(address.host().toLowerCase(Locale.ROOT), at);
      // Keep the case as typed, because ssh's configuration is case-sensitive.
      return new SshHost(
          HostNames.normalize(address.host()),
          text.substring(0, at) + text.substring(start, start + address.host().length()),
          address.port());
    } catch (IllegalArgumentException e) {
      throw new SetupException("--ssh: " + e.getMessage());
    }
  }

  /**
   * Returns the address of the host's jobd. ssh is asked for it, since the name may be only an
   * alias in ssh's configuration.
   */
  Address address() throws InterruptedException {
    try {
      return ExternalPrograms.run("ssh", "-G", destination)
          .output()
          .lines()
          .filter(line -> line.startsWith("hostname "))
          .map(
              line -> new Address(Address.parse(line.substring("hostname ".length())).host(), port))
          .findFirst()
          .orElse(new Address(name, port));
    } catch (IOException | IllegalArgumentException e) {
      return new Address(name, port);
    }
  }

  /** Returns this host with its user and port replaced by any that a new argument gives. */
  SshHost updatedFrom(String text) throws SetupException {
    SshHost named = parse(text);
    return new SshHost(
        name,
        text.contains("@") ? named.destination : destination,
        text.endsWith(":" + named.port) ? named.port : port);
  }

  /** Returns the host in the form that {@link #parse} reads. */
  @Override
  public String toString() {
    int at = destination.lastIndexOf('@') + 1;
    return destination.substring(0, at) + new Address(destination.substring(at), port);
  }
}
