package org.jobd.daemon.core.placement;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jobd.daemon.core.cluster.MountCache;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.protocol.Grant;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.host.HostSurvey;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.resource.JobOrigin;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jspecify.annotations.Nullable;

/** Answers whether a host sees a job's directories, from what has been proved or declared. */
public final class SharedDirectories {
  private static final MountCache.Visible DECLARED =
      new MountCache.Visible(Directory.Identity.NONE);

  private final String self;
  private final Clock clock;
  private final Predicate<Directory.Identity> cachesNamesHere;
  private List<Bytes> declared = List.of();

  public SharedDirectories(
      String self, Clock clock, Predicate<Directory.Identity> cachesNamesHere) {
    this.cachesNamesHere = cachesNamesHere;
    this.self = self;
    this.clock = clock;
  }

  public void declare(List<Bytes> trees) {
    declared = trees;
  }

  /** Returns whether jobd.conf says that this path is shared. */
  public boolean isDeclared(Bytes path) {
    for (Bytes tree : declared) {
      if (Paths.isWithin(path, tree)) {
        return true;
      }
    }
    return false;
  }

  /** A controller's own list says nothing of the directories of another host's job. */
  boolean isDeclaredFor(Constraints constraints, Directory directory) {
    return constraints.origin().isEmpty() && isDeclared(directory.path());
  }

  MountCache.Visibility visibility(Peer peer, Constraints constraints, Directory directory) {
    return peer.mountCache(constraints.userAtOrigin())
        .visibility(directory, presumption(peer, constraints, directory), clock.millis());
  }

  private MountCache.@Nullable Visible presumption(
      Peer peer, Constraints constraints, Directory directory) {
    if (constraints.origin().isPresent()) {
      Directory.Identity seen = constraints.origin().get().sharing().get(peer.name());
      return seen == null ? null : new MountCache.Visible(seen);
    }
    if (peer.name().equals(self)) {
      // The daemon here may have other mounts than the caller, but it has the same kernel.
      Directory.Identity ours = directory.identity();
      return new MountCache.Visible(new Directory.Identity(ours.device(), 0, ours.inode()));
    }
    return isDeclared(directory.path()) ? DECLARED : null;
  }

  /** Returns what is known of who sees a job's directory. The first hosts are the first kept. */
  JobOrigin origin(List<Peer> peers, Constraints constraints) {
    Map<String, Directory.Identity> sharing = new HashMap<>();
    Set<String> notSharing = new HashSet<>();
    for (Peer peer : peers) {
      MountCache.Visibility visibility =
          visibility(peer, constraints, constraints.directories().get(0));
      if (visibility instanceof MountCache.Visible visible
          && sharing.size() < JobOrigin.MAX_HOSTS) {
        sharing.put(peer.name(), visible.expected());
      } else if (visibility instanceof MountCache.NotVisible
          && notSharing.size() < JobOrigin.MAX_HOSTS) {
        notSharing.add(peer.name());
      }
    }
    return new JobOrigin(self, false, sharing, notSharing);
  }

  /**
   * Returns the directories that the host must find for the job to start. The list is empty if the
   * job is to be shipped, and null if the host is not known to see them all and cannot be shipped
   * to.
   */
  @Nullable List<Directory> checks(Peer peer, Constraints constraints) {
    List<Directory> checks = new ArrayList<>(constraints.directories().size());
    for (Directory directory : constraints.directories()) {
      if (!(visibility(peer, constraints, directory) instanceof MountCache.Visible visible)) {
        return constraints.shippingHosts().canShipTo(peer.name()) ? List.of() : null;
      }
      checks.add(new Directory(directory.path(), visible.expected()));
    }
    return checks;
  }

  /** Returns what a grant of this ticket means for a job, or null if the host cannot run it. */
  @Nullable Grant grant(Peer peer, long ticket, Constraints constraints) {
    List<Directory> checks = checks(peer, constraints);
    return checks == null
        ? null
        : new Grant(peer.name(), ticket, checks, cachesNames(peer, constraints, checks));
  }

  /**
   * Returns whether the job runs on another host, and either that host or this one may cache stale
   * file names in the checked directories.
   */
  private boolean cachesNames(Peer peer, Constraints constraints, List<Directory> checks) {
    for (int i = 0; i < checks.size() && !peer.isOwn(); i++) {
      Directory ours = constraints.directories().get(i);
      if (!isDeclared(ours.path())
          && (peer.mountCache(constraints.userAtOrigin()).cachesNames(checks.get(i).identity())
              || cachesNamesHere.test(ours.identity()))) {
        return true;
      }
    }
    return false;
  }

  HostSurvey.Sharing sharing(Peer peer, Constraints constraints) {
    List<Directory> checks = checks(peer, constraints);
    if (checks != null) {
      return new HostSurvey.Shared(cachesNames(peer, constraints, checks));
    }
    return new HostSurvey.Unshared(
        visibility(peer, constraints, constraints.directories().get(0))
                instanceof MountCache.NotVisible notVisible
            ? notVisible.reason()
            : "it has not said");
  }

  /** Returns the first of the job's directories that the host is known not to see. */
  @Nullable Directory firstInvisible(Peer peer, Constraints constraints) {
    for (Directory directory : mustSee(peer, constraints)) {
      if (visibility(peer, constraints, directory) instanceof MountCache.NotVisible) {
        return directory;
      }
    }
    return null;
  }

  /** Describes what is known to keep the host from the job's directories, or returns null. */
  @Nullable String whyUnusable(Peer peer, Constraints constraints) {
    for (Directory directory : mustSee(peer, constraints)) {
      MountCache.Visibility visibility = visibility(peer, constraints, directory);
      if (visibility instanceof MountCache.NotVisible notVisible) {
        return "does not see " + directory.path() + " (" + notVisible.reason() + ")";
      }
      if (visibility == MountCache.Undecided.SILENT) {
        return "has not said whether it sees " + directory.path();
      }
      if (visibility == MountCache.Undecided.UNPROVABLE) {
        return "is not known to see "
            + directory.path()
            + ", and no host that saw it is up to prove it";
      }
    }
    return null;
  }

  /** Forgets whether the host sees the job's directories, so that it is probed again. */
  void invalidate(Peer peer, Constraints constraints) {
    constraints
        .directories()
        .forEach(
            directory ->
                peer.mountCache(constraints.userAtOrigin())
                    .put(directory, MountCache.Undecided.UNKNOWN, clock.millis()));
  }

  private static List<Directory> mustSee(Peer peer, Constraints constraints) {
    return constraints.shippingHosts().canShipTo(peer.name())
        ? List.of()
        : constraints.directories();
  }
}
