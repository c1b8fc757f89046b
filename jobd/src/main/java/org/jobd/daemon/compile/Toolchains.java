package org.jobd.daemon.compile;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.Throttle;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.text.Bytes;

/** A cache of the most recently used toolchains, and the resources that all compiles share. */
public final class Toolchains {
  private static final int MAX_ENTRIES = 64;

  /** Everything that determines which files a compiler's name resolves to. */
  private record Key(String user, Bytes compiler, String language, Bytes path, Bytes libraryPath) {}

  /** Preprocessing takes no slot, so it is limited here to one process for each CPU. */
  final Throttle preprocessors = new Throttle(Runtime.getRuntime().availableProcessors());

  final FingerprintJob.Context context;
  private final Map<Key, Toolchain> cache = new LinkedHashMap<>(16, 0.75f, true);

  public Toolchains(EventLoop loop, Node node, JobPort.RemoteRunner remote) {
    this.context = new FingerprintJob.Context(loop, node, remote);
  }

  Toolchain of(String user, Bytes compiler, String language, Environment environment) {
    Toolchain toolchain =
        cache.computeIfAbsent(
            new Key(
                user,
                compiler,
                language,
                environment.get("PATH"),
                environment.get("LD_LIBRARY_PATH")),
            key -> new Toolchain(context, user, key.compiler, key.language));
    if (cache.size() > MAX_ENTRIES) {
      cache.remove(cache.keySet().iterator().next());
    }
    return toolchain;
  }
}
