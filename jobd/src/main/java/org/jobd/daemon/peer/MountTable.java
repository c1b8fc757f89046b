package org.jobd.daemon.peer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.process.Directory;

/**
 * Tells which of this host's mounts are network file systems that cache name lookups. It reads only
 * the kernel's mount list, so a hung mount cannot block it.
 */
final class MountTable {
  private static final Path MOUNTS = Path.of("/proc/self/mountinfo");
  private static final long CACHE_MILLIS = 5000;
  private static final Pattern NETWORK = Pattern.compile("nfs4?|cifs|smb3|9p|fuse(\\..*)?");

  private Set<Long> caching = Set.of();
  private long expiryMillis = Long.MIN_VALUE;

  boolean cachesNames(Directory.Identity directory) {
    if (EventLoop.millis() >= expiryMillis) {
      expiryMillis = EventLoop.millis() + CACHE_MILLIS;
      try {
        caching = cachingDevices(Files.readString(MOUNTS, ISO_8859_1));
      } catch (IOException e) {
        caching = Set.of(); // without /proc, assume that no mount caches names
      }
    }
    return caching.contains(directory.device());
  }

  /** Parses mountinfo, whose lines are {@code ID PARENT MAJOR:MINOR ... - TYPE SOURCE OPTIONS}. */
  static Set<Long> cachingDevices(String mountinfo) {
    Set<Long> devices = new HashSet<>();
    for (String line : mountinfo.lines().toList()) {
      List<String> fields = List.of(line.split(" "));
      if (NETWORK.matcher(fields.get(fields.indexOf("-") + 1)).matches()
          && !fields.get(fields.size() - 1).contains("lookupcache=none")) {
        List<String> numbers = List.of(fields.get(2).split(":"));
        devices.add(device(Long.parseLong(numbers.get(0)), Long.parseLong(numbers.get(1))));
      }
    }
    return devices;
  }

  /** Combines the numbers as makedev(3) does. */
  private static long device(long major, long minor) {
    return (major & ~0xfffL) << 32 | (major & 0xfff) << 8 | (minor & ~0xffL) << 12 | (minor & 0xff);
  }
}
