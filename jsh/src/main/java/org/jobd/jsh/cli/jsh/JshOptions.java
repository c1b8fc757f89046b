package org.jobd.jsh.cli.jsh;

import static java.util.stream.Collectors.joining;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.jsh.caller.Hosts;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.job.TransferSpec;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.resource.Items;
import org.jobd.jsh.resource.Requirement;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.usage.UsageException;

/**
 * jsh's own options, as given on the command line.
 *
 * @param type empty if not given, as are the shell, the directory and the user
 * @param user the user that an rsh command line asked to run as
 * @param help the text to print instead of running anything
 */
public record JshOptions(
    String type,
    Set<String> hosts,
    ResourceRequest resources,
    Bytes shell,
    Bytes directory,
    String user,
    Set<Flag> flags,
    TransferSpec files,
    Optional<String> help) {
  static final Bytes DEFAULT_SHELL = new Bytes("/bin/sh");
  static final JshOptions NONE =
      new JshOptions(
          "",
          Set.of(),
          ResourceRequest.DEFAULT,
          Bytes.EMPTY,
          Bytes.EMPTY,
          "",
          Set.of(),
          TransferSpec.NONE,
          Optional.empty());

  /** The options that take no value. */
  enum Flag {
    NO_STDIN,
    VERBOSE,
    TTY,
    RSH,
    ALL,
    GATHER,
    STDIN,
    VIEW,
    NO_VIEW
  }

  List<Requirement> requirements() {
    return resources.requirements();
  }

  /** Returns whether a request is for more than one plain slot. */
  static boolean reservesMore(ResourceRequest resources) {
    return resources.cpus() > 1 || resources.memoryBytes() > 0 || !resources.items().isEmpty();
  }

  /** Returns whether only some hosts will do, and this host may not be among them. */
  boolean needsSpecialHost() {
    return !requirements().isEmpty() || reservesMore(resources);
  }

  boolean has(Flag flag) {
    return flags.contains(flag);
  }

  JshOptions with(Flag flag) {
    Set<Flag> more = new HashSet<>(flags);
    more.add(flag);
    return new JshOptions(type, hosts, resources, shell, directory, user, more, files, help);
  }

  JshOptions withShell(Bytes other) {
    return new JshOptions(type, hosts, resources, other, directory, user, flags, files, help);
  }

  JshOptions withHosts(Set<String> others) {
    return new JshOptions(type, others, resources, shell, directory, user, flags, files, help);
  }

  JshOptions withUser(String other) {
    return new JshOptions(type, hosts, resources, shell, directory, other, flags, files, help);
  }

  /**
   * Returns the hosts that a pattern names.
   *
   * @param source the option or variable that the pattern came from, for error messages
   */
  public static Set<String> hosts(String source, Bytes pattern) {
    try {
      return new LinkedHashSet<>(HostNames.expand(pattern.toString()));
    } catch (IllegalArgumentException e) {
      throw new UsageException(source + ": " + e.getMessage());
    }
  }

  public static Set<String> hostsOrDefault(Set<String> named, Environment environment) {
    Bytes pattern = environment.get("JSH_HOSTS");
    return named.isEmpty() && !pattern.isEmpty() ? hosts("JSH_HOSTS", pattern) : named;
  }

  /** Returns whether the command line says where the job is to run. */
  boolean choosesHosts() {
    return !hosts.isEmpty() || needsSpecialHost();
  }

  public static Map<String, Integer> items(List<String> values) {
    try {
      return Items.parse(
          new Bytes(values.stream().filter(value -> !value.isEmpty()).collect(joining(",")))
              .toString());
    } catch (IllegalArgumentException e) {
      throw new UsageException("--resource: " + e.getMessage());
    }
  }

  public static List<Requirement> requirements(List<String> values) {
    try {
      return values.isEmpty()
          ? List.of()
          : Requirement.parse(new Bytes(String.join(",", values)).toString());
    } catch (IllegalArgumentException e) {
      throw new UsageException("--require: " + e.getMessage());
    }
  }

  /** Returns the given type, or else the value of JSH_TYPE, which may be empty. */
  public static String typeOrDefault(String given, Environment environment) {
    return given.isEmpty() ? environment.get("JSH_TYPE").toString() : given;
  }

  public static Bytes shellOrDefault(Bytes given, Environment environment) {
    Bytes shell = given.isEmpty() ? environment.get("JSH_SHELL") : given;
    return shell.isEmpty() ? DEFAULT_SHELL : shell;
  }

  /**
   * Returns the hosts for {@code --all}: the named hosts, or every host if none is named, without
   * those that are known not to meet the requirements.
   */
  public static Set<String> hostsForAll(
      Hosts cluster, Set<String> named, List<Requirement> requirements) {
    Set<String> hosts = new LinkedHashSet<>(named.isEmpty() ? cluster.hostNames() : named);
    for (HostStatus host : cluster.hosts()) {
      if (host.record() != null && !host.record().attributes().meet(requirements)) {
        hosts.remove(host.name());
      }
    }
    if (hosts.isEmpty()) {
      throw new UsageException(
          "no host meets " + Requirement.join(requirements) + "; see `jobctl hosts`");
    }
    return hosts;
  }

  /** Returns the jsh options to pass on to the compiles that are intercepted in a shell line. */
  List<String> argumentsForCompiles(String jobType, Set<String> allowedHosts) {
    return Stream.of(
            "-t" + jobType,
            allowedHosts.isEmpty() ? "" : "-H" + HostNames.fold(allowedHosts),
            requirements().isEmpty() ? "" : "--require=" + Requirement.join(requirements()),
            has(Flag.NO_VIEW) ? "--no-view" : "",
            has(Flag.VERBOSE) ? "-v" : "")
        .filter(word -> !word.isEmpty())
        .toList();
  }
}
