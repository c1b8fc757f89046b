package org.jobd.daemon.local;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Environment;

/** The compilers that have been compared lately. */
final class Toolchains {
  private static final int MOST_KEPT = 64;

  /** All that decides which files a compiler's name leads to. */
  private record Key(String user, Bytes compiler, String language, Bytes path, Bytes libraryPath) {}

  private final Services services;
  private final Map<Key, Toolchain> known = new LinkedHashMap<>(16, 0.75f, true);

  Toolchains(Services services) {
    this.services = services;
  }

  Toolchain of(String user, Bytes compiler, String language, Environment environment) {
    Toolchain toolchain =
        known.computeIfAbsent(
            new Key(
                user,
                compiler,
                language,
                environment.get("PATH"),
                environment.get("LD_LIBRARY_PATH")),
            key -> new Toolchain(services, user, key.compiler, key.language));
    if (known.size() > MOST_KEPT) {
      known.remove(known.keySet().iterator().next());
    }
    return toolchain;
  }
}
