package org.jobd.daemon.command.up;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.jobd.daemon.command.control.ExternalPrograms;
import org.jobd.daemon.command.up.SshMembers.Member;
import org.jobd.daemon.config.AddedLines;
import org.jobd.daemon.config.Configuration;
import org.jobd.daemon.config.SetupException;
import org.jobd.daemon.model.Address;
import org.jobd.daemon.model.HostKey;

/**
 * The cluster of {@code jobd up --ssh}: daemons on other machines, set up through the user's own
 * ssh.
 */
public final class SshCluster {
  /** A remote host that has created its key, and whose open session waits for its jobd.hosts. */
  private record Enlisted(Member member, SshSession session, String line, String ourAddress) {}

  private interface Step<T> {
    void take(T item) throws IOException, InterruptedException;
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
    this.members = new SshMembers(ownDaemon.notes.resolve("ssh"));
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
    Map<String, Member> noted = members.read();
    Set<String> earlier = Set.copyOf(noted.keySet());
    Map<String, SshHost> named = new LinkedHashMap<>();
    for (String word : words) {
      SshHost host = SshHost.parse(word);
      Member old = noted.get(host.name());
      named.put(host.name(), old == null ? host : old.host().changedBy(word));
    }
    Configuration configuration = ownDaemon.prepare(allOnLoopback(named.values()));
    Map<String, String> known = lines.read();
    Map<String, Member> visited = new LinkedHashMap<>(noted);
    visited.keySet().retainAll(known.keySet());
    for (SshHost host : named.values()) {
      if (known.containsKey(host.name()) || isUnlisted(host.name(), configuration)) {
        Member first = noted.computeIfAbsent(host.name(), name -> Member.of(host, configuration));
        visited.put(host.name(), new Member(host, first.folder()));
      }
    }
    members.write(noted);

    Map<String, Enlisted> enlisted = enlist(visited.values());
    for (String name : visited.keySet()) {
      Enlisted other = enlisted.get(name);
      if (other != null) {
        known.put(name, other.line);
        noted.put(name, other.member);
      }
    }
    members.write(noted);
    List<String> all = List.copyOf(known.values());
    forEach(
        enlisted.values(), other -> other.member.name(), other -> start(other, configuration, all));

    noted.keySet().removeIf(name -> failures.containsKey(name) && !earlier.contains(name));
    known.keySet().retainAll(noted.keySet());
    members.write(noted);
    lines.replace(known.values());
    ownDaemon.start();
    ownDaemon
        .await(visited.keySet().stream().filter(name -> !failures.containsKey(name)).toList())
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
  private boolean isUnlisted(String name, Configuration configuration) {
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

  private Map<String, Enlisted> enlist(Collection<Member> hosts)
      throws IOException, InterruptedException {
    String build = DistArchive.build();
    Map<String, Enlisted> enlisted = new ConcurrentHashMap<>();
    try (DistArchive archive = new DistArchive()) {
      forEach(
          hosts,
          Member::name,
          member -> enlisted.put(member.name(), enlist(member, build, archive)));
    }
    return enlisted;
  }

  private Enlisted enlist(Member member, String build, DistArchive archive)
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
                build,
                ExternalPrograms.run("uname", "-m").lastLine());
        hello = session.answer();
      } finally {
        logins.release();
      }
      List<String> next = session.answer();
      if (next.get(0).equals("missing")) {
        session.send(Long.toString(Files.size(archive.archive())));
        session.send(Files.newInputStream(archive.archive()));
        next = session.answer();
      }
      HostKey key = HostKey.ofBlob(Base64.getDecoder().decode(next.get(next.size() - 1)));
      Enlisted done =
          new Enlisted(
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

  private static void start(Enlisted other, Configuration configuration, List<String> all)
      throws IOException, InterruptedException {
    try (SshSession session = other.session) {
      session.send(
          configuration.name()
              + " "
              + new Address(other.ourAddress, configuration.listen().port())
              + " "
              + configuration.privateKey().publicKey());
      all.forEach(session::send);
      session.send("end");
      session.answer();
    }
  }

  /**
   * Stops the remote daemons and removes their files. Returns the reason for each host where that
   * failed; such a host is forgotten all the same.
   */
  public Map<String, String> down() throws SetupException, IOException, InterruptedException {
    if (!exists()) {
      return failures;
    }
    Map<String, Member> noted = members.read();
    forEach(
        noted.values(),
        Member::name,
        member -> {
          logins.acquire();
          try (SshSession session = new SshSession(member.host(), "down", member.folder())) {
            session.answer();
          } finally {
            logins.release();
          }
        });
    failures.replaceAll(
        (name, why) ->
            why
                + ". If its daemon still runs, end it with `jobd up --ssh "
                + requireNonNull(noted.get(name)).host()
                + "` and `jobd down`");
    lines.replace(List.of());
    ownDaemon.reload();
    Files.delete(members.file());
    return failures;
  }

  /** Runs the action for all hosts in parallel, and records each failure under its host's name. */
  private <T> void forEach(Collection<T> items, Function<T, String> names, Step<T> step)
      throws InterruptedException {
    List<Thread> threads = new ArrayList<>();
    for (T item : items) {
      threads.add(
          new Thread(
              () -> {
                try {
                  step.take(item);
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
