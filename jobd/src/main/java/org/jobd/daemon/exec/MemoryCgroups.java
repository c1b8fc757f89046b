package org.jobd.daemon.exec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds a control group in which this daemon's supervisors may make groups with memory limits. */
public final class MemoryCgroups {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final String OWN_LEAF = "daemon";

  private MemoryCgroups() {}

  /** Returns the group's folder, or nothing if memory has to be watched instead. It blocks. */
  public static Optional<Path> prepare() {
    Path mounts = Path.of("/sys/fs/cgroup");
    try {
      for (String line : Files.readAllLines(Path.of("/proc/self/cgroup"), ISO_8859_1)) {
        String[] fields = line.split(":/?", 3);
        if (fields[1].equals("memory")) {
          return Optional.of(mounts.resolve("memory").resolve(fields[2])).filter(Files::isWritable);
        } else if (fields[1].isEmpty() && Files.exists(mounts.resolve("cgroup.controllers"))) {
          return prepareVersion2(mounts.resolve(fields[2]));
        }
      }
    } catch (IOException e) {
      LOG.debug("cannot use a cgroup", e);
    }
    return Optional.empty();
  }

  /**
   * Under cgroup v2 only a group with no processes can pass limits on, so the daemon moves into a
   * child. It does so only in a group that it has to itself, as a service has.
   */
  private static Optional<Path> prepareVersion2(Path own) throws IOException {
    if (own.endsWith(OWN_LEAF)) {
      return Optional.ofNullable(own.getParent());
    }
    ProcessHandle spawner = ProcessHandle.current().parent().orElseThrow();
    Set<String> family = new HashSet<>(Set.of(Long.toString(spawner.pid())));
    spawner.descendants().forEach(process -> family.add(Long.toString(process.pid())));
    List<String> members = Files.readAllLines(own.resolve("cgroup.procs"));
    if (!Files.isWritable(own)
        || !family.containsAll(members)
        || !Files.readString(own.resolve("cgroup.controllers")).contains("memory")) {
      return Optional.empty();
    }
    Path leaf = Files.createDirectories(own.resolve(OWN_LEAF));
    for (String pid : members) {
      Files.writeString(leaf.resolve("cgroup.procs"), pid);
    }
    Files.writeString(own.resolve("cgroup.subtree_control"), "+memory");
    return Optional.of(own);
  }
}
