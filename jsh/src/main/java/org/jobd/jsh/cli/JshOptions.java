package org.jobd.jsh.cli;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Environment;
import org.jobd.jsh.job.HostNames;

/**
 * jsh's own options, as typed.
 *
 * @param type empty if not given, as are the shell, the directory and the user
 * @param user whom an rsh command line asked to run as
 * @param help the text to print instead of running anything
 */
record JshOptions(
    String type,
    Set<String> hosts,
    Bytes shell,
    Bytes directory,
    String user,
    Set<Flag> flags,
    Optional<String> help) {
  static final JshOptions NONE =
      new JshOptions("", Set.of(), Bytes.EMPTY, Bytes.EMPTY, "", Set.of(), Optional.empty());

  /** The options that take no value. */
  enum Flag {
    NO_STDIN,
    VERBOSE,
    TTY,
    RSH,
    ALL,
    GATHER,
    STDIN
  }

  boolean has(Flag flag) {
    return flags.contains(flag);
  }

  JshOptions with(Flag flag) {
    Set<Flag> more = new HashSet<>(flags);
    more.add(flag);
    return new JshOptions(type, hosts, shell, directory, user, more, help);
  }

  JshOptions withShell(Bytes other) {
    return new JshOptions(type, hosts, other, directory, user, flags, help);
  }

  JshOptions withHosts(Set<String> others) {
    return new JshOptions(type, others, shell, directory, user, flags, help);
  }

  JshOptions withUser(String other) {
    return new JshOptions(type, hosts, shell, directory, other, flags, help);
  }

  /**
   * Returns the hosts that a pattern names.
   *
   * @param source the option or variable that it came from
   */
  static Set<String> hosts(String source, Bytes pattern) {
    try {
      return new LinkedHashSet<>(HostNames.expand(pattern.toString()));
    } catch (IllegalArgumentException e) {
      throw new UsageException(source + ": " + e.getMessage());
    }
  }

  static Set<String> hostsOrDefault(Set<String> named, Environment environment) {
    Bytes pattern = environment.get("JSH_HOSTS");
    return named.isEmpty() && !pattern.isEmpty() ? hosts("JSH_HOSTS", pattern) : named;
  }
}
