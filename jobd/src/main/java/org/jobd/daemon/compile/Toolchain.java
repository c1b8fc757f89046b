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
  private static final long FIRST_ANSWER_TIMEOUT_MILLIS = 3000;

  /**
   * How long a matching fingerprint is cached. It can be long, because every shipped compile checks
   * the compiler's file stamps anyway.
   */
  private static final long MATCH_TTL_MILLIS = 600_000;

  private static final long MISMATCH_TTL_MILLIS = 60_000;

  /**
   * The shortest time between requests to a host that has no cached fingerprint. It matters if the
   * compiler's files keep changing, or if a launcher sees other files than the daemon does.
   */
  private static final long RETRY_MILLIS = 2000;

  private static final int MAX_HOSTS = 256;

  private final FingerprintJob.Context context;
  private final String self;
  private final String user;
  private final Bytes compiler;
  private final String language;
  private final Map<String, Fingerprint> fingerprints = new HashMap<>();
  private final Map<String, Long> askedMillis = new HashMap<>();
  private final Set<String> pendingHosts = new HashSet<>();

  /** The pending hosts that compiles are waiting for. */
  private final Set<String> awaitedHosts = new HashSet<>();

  private final List<Runnable> waiting = new ArrayList<>();

  Toolchain(FingerprintJob.Context context, String user, Bytes compiler, String language) {
    this.context = context;
    this.self = context.node().name();
    this.user = user;
    this.compiler = compiler;
    this.language = language;
  }

  /**
   * Fingerprints the hosts that could run a job with these constraints, where that is due. Calls
   * back once every host without a cached fingerprint has answered or timed out.
   */
  void refresh(Constraints constraints, Environment environment, Runnable done) {
    List<String> others =
        context.node().placement().otherCandidates(constraints).stream().limit(MAX_HOSTS).toList();
    if (!others.isEmpty()) {
      Stream.concat(Stream.of(self), others.stream())
          .filter(this::isDue)
          .forEach(host -> requestFingerprint(host, environment));
    }
    if (awaitedHosts.isEmpty()) {
      done.run();
    } else {
      waiting.add(done);
    }
  }

  private boolean isDue(String host) {
    Long asked = askedMillis.get(host);
    return !pendingHosts.contains(host)
        && (asked == null
            || EventLoop.millis() - asked
                >= (!fingerprints.containsKey(host)
                    ? RETRY_MILLIS
                    : differsAt(host) ? MISMATCH_TTL_MILLIS : MATCH_TTL_MILLIS));
  }

  private void requestFingerprint(String host, Environment environment) {
    askedMillis.put(host, EventLoop.millis());
    pendingHosts.add(host);
    if (!fingerprints.containsKey(host)) {
      awaitedHosts.add(host);
      context.loop().after(FIRST_ANSWER_TIMEOUT_MILLIS, () -> stopAwaiting(host));
    }
    FingerprintJob.run(
        context,
        user,
        host,
        Fingerprint.program(compiler, language, environment),
        fingerprint -> {
          pendingHosts.remove(host);
          fingerprint.ifPresent(found -> fingerprints.put(host, found));
          stopAwaiting(host);
        });
  }

  private void stopAwaiting(String host) {
    if (awaitedHosts.remove(host) && awaitedHosts.isEmpty()) {
      waiting.forEach(context.loop()::soon);
      waiting.clear();
    }
  }

  void invalidate(String host) {
    fingerprints.remove(host);
  }

  private Fingerprint fingerprintAt(String host) {
    return fingerprints.getOrDefault(host, Fingerprint.NONE);
  }

  /**
   * Returns the other hosts that are known to have the same compiler, or none if this compiler's
   * compiles cannot be shipped.
   */
  Set<String> matchingHosts() {
    Set<String> hosts = new HashSet<>(fingerprints.keySet());
    hosts.removeIf(
        host ->
            host.equals(self)
                || fingerprintAt(self).digest().isEmpty()
                || whyUnshippable().isPresent()
                || differsAt(host));
    return hosts;
  }

  /** Returns whether the host is known to have a different compiler, or to lack this one. */
  boolean differsAt(String host) {
    return fingerprints.containsKey(host)
        && !fingerprintAt(self).digest().isEmpty()
        && !fingerprintAt(host).digest().equals(fingerprintAt(self).digest());
  }

  Compile.Family family() {
    return fingerprintAt(self).kind() == Fingerprint.CompilerKind.CLANG
        ? Compile.Family.CLANG
        : Compile.Family.GCC;
  }

  /** Returns why no compile with this host's compiler can be shipped, if that is known. */
  Optional<String> whyUnshippable() {
    return fingerprintAt(self).digest().isEmpty()
        ? Optional.empty()
        : switch (fingerprintAt(self).kind()) {
          case GCC, CLANG -> Optional.empty();
          case WRAPPER -> Optional.of(compiler + " is a wrapper, and not the compiler itself");
          case CONFIGURED ->
              Optional.of(compiler + " takes options from a specs or configuration file");
        };
  }

  List<FileStamp> stampsAt(String host) {
    return fingerprintAt(host).stamps();
  }

  List<FileStamp> ownStamps() {
    return stampsAt(self);
  }

  void invalidateOwn() {
    invalidate(self);
  }

  Bytes compiler() {
    return compiler;
  }
}
