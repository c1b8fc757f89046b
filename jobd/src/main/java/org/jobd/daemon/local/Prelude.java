package org.jobd.daemon.local;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jobd.daemon.core.Job;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Directory;
import org.jobd.jsh.job.Freight;
import org.jobd.jsh.job.Invocation;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/** An attached job's way to a host: learns which directories it needs, and helps to prove them. */
final class Prelude {
  /** Under plain make, each recipe is a caller, and once in a while is enough. */
  private static final long WARNING_MILLIS = 60_000;

  private final LocalServer server;
  private final Client client;
  private final Invocation invocation;
  private final Set<Directory> directories;
  private int inspecting;
  private int tokenOrders;
  private @Nullable Job scribe;

  Prelude(LocalServer server, Client client, Invocation invocation, Request request) {
    this.server = server;
    this.client = client;
    this.invocation = invocation;
    this.directories = new LinkedHashSet<>(request.needs().directories());
    for (Bytes path : request.otherPaths()) {
      inspecting++;
      client.order(new ToLauncher.Inspect(path));
    }
  }

  /** Returns null while the launcher has yet to describe some. */
  @Nullable List<Directory> directories() {
    return inspecting > 0 ? null : List.copyOf(directories);
  }

  void inspected(Directory directory) {
    if (inspecting-- <= 0) {
      throw new MalformedFrameException("a directory was described unasked");
    }
    if (!directory.identity().equals(Directory.Identity.NONE)) {
      directories.add(directory);
    }
  }

  /** The working directory is not reached by its path, which may lead elsewhere by now. */
  void placeToken(Job job, Directory directory, String token) {
    scribe = job;
    tokenOrders++;
    client.order(
        new ToLauncher.PlaceToken(
            directory.equals(invocation.directory()) ? new Bytes(".") : directory.path(), token));
  }

  void removeToken() {
    tokenOrders++;
    client.order(new ToLauncher.RemoveToken());
  }

  /** Only the answer to the latest order counts. */
  void tokenDone(String trouble) {
    if (--tokenOrders == 0 && scribe != null) {
      server.services.node().placement().tokenDone(scribe, trouble);
    }
  }

  /** Tells a person who is watching that the job stays here for want of a shared directory. */
  void warnAlone(Supplier<@Nullable String> reason, @Nullable RunningBuild build) {
    String why = invocation.stdio().stderr() == Invocation.FileKind.TERMINAL ? reason.get() : null;
    if (why != null
        && (build != null
            ? !build.hasShipped() && build.isFirst("alone")
            : !invocation.underMake() || isDue("alone"))) {
      client.complain("jsh", "using this host alone for all but C and C++ compiles: " + why);
    }
  }

  /** Tells a person who is watching a build that one of its hosts may read old files. */
  void warnOfCachedNames(String host, Request request, @Nullable RunningBuild build) {
    boolean builds = invocation.underMake() || !request.freight().equals(Freight.NONE);
    boolean watched =
        invocation.stdio().stderr() == Invocation.FileKind.TERMINAL || request.verbose();
    if (builds && watched && (build != null ? build.isFirst("names") : isDue("names"))) {
      client.complain(
          "jsh",
          "warning: this host or "
              + host
              + " sees this directory through a mount that caches names, so a file that no rule names can be read old just after it is replaced; mount it with lookupcache=none, or list it as shared in jobd.conf to accept that");
    }
  }

  private boolean isDue(String warning) {
    long now = EventLoop.millis();
    boolean due = now >= server.nextWarningMillis.getOrDefault(warning, Long.MIN_VALUE);
    if (due) {
      server.nextWarningMillis.put(warning, now + WARNING_MILLIS);
    }
    return due;
  }
}
