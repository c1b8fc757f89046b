package org.jobd.daemon.config;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.model.HostKey;
import org.jobd.daemon.model.KnownHost;
import org.jobd.jsh.text.HostNames;

/**
 * A daemon's three files (jobd.conf, jobd.hosts and host_key), read and checked together.
 *
 * @param name this host's name
 * @param listed the hosts of jobd.hosts, in the file's order
 */
public record Configuration(
    String name, PrivateHostKey privateKey, Settings settings, List<KnownHost> listed) {
  public static Configuration read(DaemonPaths paths) throws SetupException {
    Settings settings = Settings.read(paths);
    PrivateHostKey privateKey = PrivateHostKey.read(paths);
    List<KnownHost> listed =
        HostsFile.parse(
            paths.hosts(), TrustedFile.readText(paths.hosts(), paths), privateKey.publicKey());
    return new Configuration(
        name(settings, listed, privateKey.publicKey()), privateKey, settings, listed);
  }

  /**
   * Returns this host's name: the one in jobd.conf, or else the one under which jobd.hosts lists
   * this machine, or else the machine's name.
   */
  static String name(Settings settings, List<KnownHost> listed, HostKey key) throws SetupException {
    if (settings.name().isPresent()) {
      return settings.name().get();
    }
    String machine;
    try {
      machine = HostNames.normalize(DaemonPaths.machineName());
    } catch (IllegalArgumentException e) {
      throw new SetupException(
          "this machine's name will not do: " + e.getMessage() + "; set name in jobd.conf");
    }
    List<String> mine =
        listed.stream()
            .filter(host -> host.key().equals(key) && host.matchesName(machine))
            .map(KnownHost::name)
            .toList();
    return mine.size() == 1 ? mine.get(0) : machine;
  }

  /** Returns this host's entry in jobd.hosts, if it has one. */
  public Optional<KnownHost> ownEntry() {
    return listed.stream().filter(host -> host.name().equals(name)).findFirst();
  }

  /**
   * Returns the address to listen on. The default is every interface, at this host's port in
   * jobd.hosts.
   */
  public Address listen() {
    return settings
        .listen()
        .orElse(
            new Address(
                "0.0.0.0",
                ownEntry().map(host -> host.address().port()).orElse(Address.DEFAULT_PORT)));
  }

  /** Returns the listed hosts, and this one even if it is not among them. */
  public List<KnownHost> hosts() {
    return ownEntry().isPresent()
        ? listed
        : Stream.concat(
                Stream.of(new KnownHost(name, listen(), privateKey.publicKey(), "")),
                listed.stream())
            .toList();
  }

  /**
   * Returns an error message if jobd.hosts lists this host with the wrong key. Hosts with the same
   * jobd.hosts would then refuse this one.
   */
  public Optional<String> keyMismatch() {
    return ownEntry()
        .filter(host -> !host.key().equals(privateKey.publicKey()))
        .map(
            host ->
                "jobd.hosts lists this host, "
                    + name
                    + ", with a key that is not its host_key; `jobd init` prints the right line");
  }

  /**
   * Returns the name of a setting that differs in the other configuration and cannot change without
   * a restart, if there is one.
   */
  public Optional<String> changeNeedingRestart(Configuration other) {
    Map<String, Function<Configuration, Object>> parts =
        new TreeMap<>(
            Map.of(
                "name",
                Configuration::name,
                "listen",
                Configuration::listen,
                "host_key",
                configuration -> configuration.privateKey.publicKey(),
                "service-user",
                configuration -> configuration.settings.serviceUser(),
                "min-uid",
                configuration -> configuration.settings.minUid()));
    return parts.entrySet().stream()
        .filter(part -> !part.getValue().apply(this).equals(part.getValue().apply(other)))
        .map(Map.Entry::getKey)
        .findFirst();
  }

  /** Returns the line that other hosts need in their jobd.hosts. */
  public String hostsLine() {
    Address address =
        settings
            .listen()
            .filter(set -> !set.isWildcard())
            .or(() -> ownEntry().map(KnownHost::address))
            .orElse(new Address(name, listen().port()));
    boolean implied = address.equals(new Address(name, Address.DEFAULT_PORT));
    return name + (implied ? "" : " " + address) + " " + privateKey.publicKey();
  }
}
