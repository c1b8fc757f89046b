package org.jobd.daemon.compile;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jobd.daemon.core.Node;
import org.jobd.daemon.core.admission.JobPort;
import org.jobd.daemon.io.EventLoop;
import org.jobd.daemon.io.Throttle;
import org.jobd.jsh.host.HostSurvey;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.resource.Constraints;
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

  /** Answers with a function that says how a host's C compiler compares with this host's. */
  public void compare(
      Bytes compiler,
      Environment environment,
      Constraints constraints,
      Consumer<Function<String, HostSurvey.Compiler>> answer) {
    Toolchain toolchain = of(constraints.user(), compiler, "c", environment);
    toolchain.refresh(
        constraints,
        environment,
        () ->
            answer.accept(
                host ->
                    toolchain.differsAt(host)
                        ? HostSurvey.Compiler.OTHER
                        : toolchain.matchingHosts().contains(host)
                            ? HostSurvey.Compiler.SAME
                            : HostSurvey.Compiler.UNKNOWN));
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
