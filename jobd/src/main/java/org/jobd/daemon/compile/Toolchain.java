package org.jobd.daemon.compile;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.job.Compile;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.FileStamp;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.text.Bytes;

/** The fingerprints of one user's compiler command on each host, cached for comparison. */
final class Toolchain {
  /** Compiles wait this long for a host's first fingerprint, and then skip that host. */
  private static final long PATIENCE_MILLIS = 3000;

  /**
   * How long a matching fingerprint is cached. It can be long, because every shipped compile checks
   * the compiler's file stamps anyway.
   */
  private static final long EQUAL_MILLIS = 600_000;

  private static final long UNEQUAL_MILLIS = 60_000;

  /**
   * The shortest time between requests to a host that has no cached fingerprint. It matters if the
   * compiler's files keep changing, or if a launcher sees other files than the daemon does.
   */
  private static final long DOUBT_MILLIS = 2000;

  private static final int MOST_HOSTS = 256;

  private final FingerprintJob.Runner runner;
  private final String self;
  private final String user;
  private final Bytes compiler;
  private final String language;
  private final Map<String, Fingerprint> prints = new HashMap<>();
  private final Map<String, Long> askedMillis = new HashMap<>();
  private final Set<String> asking = new HashSet<>();

  /** The pending hosts that compiles are waiting for. */
  private final Set<String> awaited = new HashSet<>();

  private final List<Runnable> waiting = new ArrayList<>();

  Toolchain(FingerprintJob.Runner runner, String user, Bytes compiler, String language) {
    this.runner = runner;
    this.self = runner.node().name();
    this.user = user;
    this.compiler = compiler;
    this.language = language;
  }

  /**
   * Fingerprints the hosts that could run a job with these constraints, where that is due. Calls
   * back once every host without a cached fingerprint has answered or timed out.
   */
  void survey(Constraints constraints, Environment environment, Runnable done) {
    List<String> others =
        runner.node().placement().otherCandidates(constraints).stream().limit(MOST_HOSTS).toList();
    if (!others.isEmpty()) {
      Stream.concat(Stream.of(self), others.stream())
          .filter(this::isDue)
          .forEach(host -> ask(host, environment));
    }
    if (awaited.isEmpty()) {
      done.run();
    } else {
      waiting.add(done);
    }
  }

  private boolean isDue(String host) {
    Long asked = askedMillis.get(host);
    return !asking.contains(host)
        && (asked == null
            || EventLoop.millis() - asked
                >= (!prints.containsKey(host)
                    ? DOUBT_MILLIS
                    : differsAt(host) ? UNEQUAL_MILLIS : EQUAL_MILLIS));
  }

  private void ask(String host, Environment environment) {
    askedMillis.put(host, EventLoop.millis());
    asking.add(host);
    if (!prints.containsKey(host)) {
      awaited.add(host);
      runner.loop().after(PATIENCE_MILLIS, () -> stopAwaiting(host));
    }
    FingerprintJob.run(
        runner,
        user,
        host,
        Fingerprint.program(compiler, language, environment),
        print -> {
          asking.remove(host);
          print.ifPresent(found -> prints.put(host, found));
          stopAwaiting(host);
        });
  }

  private void stopAwaiting(String host) {
    if (awaited.remove(host) && awaited.isEmpty()) {
      waiting.forEach(runner.loop()::soon);
      waiting.clear();
    }
  }

  void doubt(String host) {
    prints.remove(host);
  }

  private Fingerprint at(String host) {
    return prints.getOrDefault(host, Fingerprint.NONE);
  }

  /**
   * Returns the other hosts that are known to have the same compiler, or none if this compiler's
   * compiles cannot be shipped.
   */
  Set<String> equalHosts() {
    Set<String> hosts = new HashSet<>(prints.keySet());
    hosts.removeIf(
        host ->
            host.equals(self)
                || at(self).digest().isEmpty()
                || obstacle().isPresent()
                || differsAt(host));
    return hosts;
  }

  /** Returns whether the host is known to have a different compiler, or to lack this one. */
  boolean differsAt(String host) {
    return prints.containsKey(host)
        && !at(self).digest().isEmpty()
        && !at(host).digest().equals(at(self).digest());
  }

  Compile.Family family() {
    return at(self).kind() == Fingerprint.Kind.CLANG ? Compile.Family.CLANG : Compile.Family.GCC;
  }

  /** Returns why no compile with this host's compiler can be shipped, if that is known. */
  Optional<String> obstacle() {
    return at(self).digest().isEmpty()
        ? Optional.empty()
        : switch (at(self).kind()) {
          case GCC, CLANG -> Optional.empty();
          case WRAPPER -> Optional.of(compiler + " is a wrapper, and not the compiler itself");
          case CONFIGURED ->
              Optional.of(compiler + " takes options from a specs or configuration file");
        };
  }

  List<FileStamp> stampsAt(String host) {
    return at(host).stamps();
  }

  List<FileStamp> ownStamps() {
    return stampsAt(self);
  }

  void doubtOwn() {
    doubt(self);
  }

  Bytes compiler() {
    return compiler;
  }
}
