package org.jobd.daemon.command.up;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jobd.daemon.command.control.ExternalPrograms;
import org.jobd.daemon.command.up.SshMembers.Member;
import org.jobd.daemon.config.AddedLines;
import org.jobd.daemon.config.Configuration;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.model.HostKey;
import org.jobd.jsh.text.Text;

/**
 * The cluster of {@code jobd up --ssh}: daemons on other machines, set up through the user's own
 * ssh.
 */
public final class SshCluster {
  /** A remote host that has created its key, and whose open session waits for its jobd.hosts. */
  private record EnlistedHost(Member member, SshSession session, String line, String ourAddress) {}

  private interface HostAction<T> {
    void run(T item) throws IOException, InterruptedException;
  }

  private final OwnDaemon ownDaemon;
  private final SshMembers members;
  private final AddedLines lines;
  private final Map<String, String> failures = new ConcurrentSkipListMap<>();

  /**
   * Limits concurrent logins. On a terminal ssh may prompt, and prompts must come one at a time.
   */
  private final Semaphore logins = new Semaphore(hasTerminal() ? 1 : 8);

  public SshCluster(OwnDaemon ownDaemon) {
    this.ownDaemon = ownDaemon;
    this.members = new SshMembers(ownDaemon.joinedFolder.resolve("ssh"));
    this.lines = new AddedLines(ownDaemon.paths, "--ssh");
  }

  /** ssh prompts on /dev/tty, even if stdin and stdout are redirected. */
  private static boolean hasTerminal() {
    try {
      Files.newInputStream(Path.of("/dev/tty")).close();
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  boolean exists() {
    return Files.exists(members.file());
  }

  /**
   * Sets up the named hosts, and returns the reason for each host that is not up. Hosts from
   * earlier runs that are still in jobd.hosts are visited too, so that they learn of the new hosts.
   */
  public Map<String, String> up(List<String> words)
      throws SetupException, IOException, InterruptedException {
    Map<String, Member> recorded = members.read();
    Set<String> earlier = Set.copyOf(recorded.keySet());
    Map<String, SshHost> named = new LinkedHashMap<>();
    for (String word : words) {
      SshHost host = SshHost.parse(word);
      Member old = recorded.get(host.name());
      named.put(host.name(), old == null ? host : old.host().updatedFrom(word));
    }
    Configuration configuration = ownDaemon.prepare(allOnLoopback(named.values()));
    Map<String, String> known = lines.read();
    Map<String, Member> visited = new LinkedHashMap<>(recorded);
    visited.keySet().retainAll(known.keySet());
    for (SshHost host : named.values()) {
      if (known.containsKey(host.name()) || checkUnlisted(host.name(), configuration)) {
        Member first =
            recorded.computeIfAbsent(host.name(), name -> Member.of(host, configuration));
        visited.put(host.name(), new Member(host, first.folder()));
      }
    }
    members.write(recorded);

    Map<String, EnlistedHost> enlisted = enlist(visited.values());
    for (String name : visited.keySet()) {
      EnlistedHost remote = enlisted.get(name);
      if (remote != null) {
        known.put(name, remote.line);
        recorded.put(name, remote.member);
      }
    }
    members.write(recorded);
    List<String> all = List.copyOf(known.values());
    inParallel(
        enlisted.values(),
        remote -> remote.member.name(),
        remote -> start(remote, configuration, all));

    recorded.keySet().removeIf(name -> failures.containsKey(name) && !earlier.contains(name));
    known.keySet().retainAll(recorded.keySet());
    members.write(recorded);
    lines.replace(known.values());
    ownDaemon.start();
    ownDaemon
        .awaitHosts(visited.keySet().stream().filter(name -> !failures.containsKey(name)).toList())
        .forEach(
            (name, why) ->
                failures.put(
                    name,
                    "its daemon runs, but cannot be reached at "
                        + why
                        + "; open that port, or name another as "
                        + name
                        + ":PORT"));
    return failures;
  }

  /**
   * Returns false, and records a failure, for this host or for a host that is already in jobd.hosts
   * by other means.
   */
  private boolean checkUnlisted(String name, Configuration configuration) {
    if (name.equals(configuration.name())) {
      failures.put(name, "that is this host, which joins by itself; leave it out");
    } else if (configuration.hosts().stream().anyMatch(host -> host.name().equals(name))) {
      failures.put(
          name,
          "it is in "
              + ownDaemon.paths.hosts()
              + " already; remove that line, or start its daemon there");
    }
    return !failures.containsKey(name);
  }

  private static boolean allOnLoopback(Collection<SshHost> hosts) throws InterruptedException {
    for (SshHost host : hosts) {
      if (!host.address().isLoopback()) {
        return false;
      }
    }
    return true;
  }

  private Map<String, EnlistedHost> enlist(Collection<Member> hosts)
      throws IOException, InterruptedException {
    String buildId = DistArchive.buildId();
    Map<String, EnlistedHost> enlisted = new ConcurrentHashMap<>();
    try (DistArchive archive = new DistArchive()) {
      inParallel(
          hosts,
          Member::name,
          member -> enlisted.put(member.name(), enlist(member, buildId, archive)));
    }
    return enlisted;
  }

  private EnlistedHost enlist(Member member, String buildId, DistArchive archive)
      throws IOException, InterruptedException {
    SshHost host = member.host();
    SshSession session = null;
    try {
      List<String> hello;
      logins.acquire();
      try {
        session =
            new SshSession(
                host,
                "up",
                member.folder(),
                host.name(),
                Integer.toString(host.port()),
                buildId,
                ExternalPrograms.run("uname", "-m").lastLine());
        hello = session.readAnswer();
      } finally {
        logins.release();
      }
      List<String> next = session.readAnswer();
      if (next.get(0).equals("missing")) {
        session.send(Long.toString(Files.size(archive.archive())));
        session.send(Files.newInputStream(archive.archive()));
        next = session.readAnswer();
      }
      HostKey key = HostKey.ofBlob(Base64.getDecoder().decode(next.get(next.size() - 1)));
      EnlistedHost done =
          new EnlistedHost(
              member,
              session,
              host.name() + " " + host.address() + " " + key,
              hello.get(hello.size() - 1));
      session = null;
      return done;
    } finally {
      if (session != null) {
        session.close();
      }
    }
  }

  private static void start(EnlistedHost remote, Configuration configuration, List<String> all)
      throws IOException, InterruptedException {
    try (SshSession session = remote.session) {
      session.send(
          configuration.name()
              + " "
              + new Address(remote.ourAddress, configuration.listen().port())
              + " "
              + configuration.privateKey().publicKey());
      all.forEach(session::send);
      session.send("end");
      session.readAnswer();
    }
  }

  /**
   * Stops the remote daemons and removes their files. Returns the reason for each host where that
   * failed; such a host is forgotten all the same.
   */
  public Map<String, String> down() throws SetupException, IOException, InterruptedException {
    return exists() ? remove(members.read().keySet()) : failures;
  }

  /** Like {@link #down()}, for the named hosts alone. The other hosts stop trusting them. */
  public Map<String, String> down(List<String> words)
      throws SetupException, IOException, InterruptedException {
    Set<String> recorded = members.read().keySet();
    Set<String> names = new LinkedHashSet<>();
    for (String word : words) {
      String name = SshHost.parse(word).name();
      if (!recorded.contains(name)) {
        throw new SetupException(
            Text.quote(name)
                + " is not a host that `jobd up --ssh` has added; "
                + (recorded.isEmpty()
                    ? "there are none, so remove its line from jobd.hosts"
                    : "those are " + Text.abbreviateList(List.copyOf(recorded))));
      }
      names.add(name);
    }
    return remove(names);
  }

  private Map<String, String> remove(Set<String> names)
      throws SetupException, IOException, InterruptedException {
    Map<String, Member> recorded = members.read();
    inParallel(
        recorded.values(),
        Member::name,
        member -> {
          if (names.contains(member.name())) {
            runScript(member, "down", Set.of());
          } else {
            runScript(member, "forget", names);
          }
        });
    failures.replaceAll(
        (name, why) -> {
          String up = "`jobd up --ssh " + requireNonNull(recorded.get(name)).host() + "`";
          return names.contains(name)
              ? why
                  + ". If its daemon still runs, end it with "
                  + up
                  + " and `jobd down "
                  + name
                  + "`"
              : why
                  + ". It still trusts "
                  + Text.abbreviateList(List.copyOf(names))
                  + ", until you run "
                  + up;
        });
    recorded.keySet().removeAll(names);
    lines.replace(
        recorded.isEmpty()
            ? List.of()
            : lines.read().entrySet().stream()
                .filter(line -> !names.contains(line.getKey()))
                .map(Map.Entry::getValue)
                .toList());
    ownDaemon.reload();
    if (recorded.isEmpty()) {
      Files.delete(members.file());
    } else {
      members.write(recorded);
    }
    return failures;
  }

  private void runScript(Member member, String action, Set<String> arguments)
      throws IOException, InterruptedException {
    logins.acquire();
    try (SshSession session =
        new SshSession(
            member.host(),
            Stream.concat(Stream.of(action, member.folder()), arguments.stream())
                .toArray(String[]::new))) {
      session.readAnswer();
    } finally {
      logins.release();
    }
  }

  /** Runs the action for all hosts in parallel, and records each failure under its host's name. */
  private <T> void inParallel(Collection<T> items, Function<T, String> names, HostAction<T> action)
      throws InterruptedException {
    List<Thread> threads = new ArrayList<>();
    for (T item : items) {
      threads.add(
          new Thread(
              () -> {
                try {
                  action.run(item);
                } catch (IOException | InterruptedException | IllegalArgumentException e) {
                  failures.put(names.apply(item), String.valueOf(e.getMessage()));
                }
              }));
    }
    threads.forEach(Thread::start);
    for (Thread thread : threads) {
      thread.join();
    }
  }
}
