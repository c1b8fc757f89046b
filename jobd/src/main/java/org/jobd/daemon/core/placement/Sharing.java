package org.jobd.daemon.core.placement;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jobd.daemon.core.cluster.Peer;
import org.jobd.daemon.core.cluster.Sights;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.resource.Needs;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jspecify.annotations.Nullable;

/** Answers whether a host sees a job's directories, from what has been proved or declared. */
public final class Sharing {
  private static final Sights.Sees ON_TRUST = new Sights.Sees(Directory.Identity.NONE);

  private final String self;
  private final Clock clock;
  private final Predicate<Directory.Identity> cachesNamesHere;
  private List<Bytes> declared = List.of();

  public Sharing(String self, Clock clock, Predicate<Directory.Identity> cachesNamesHere) {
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

  Sights.View view(Peer peer, String user, Directory directory) {
    Directory.Identity ours = directory.identity();
    // The daemon here may have other mounts than the caller, but it has the same kernel.
    Sights.Sees presumption =
        peer.name().equals(self)
            ? new Sights.Sees(new Directory.Identity(ours.device(), 0, ours.inode()))
            : isDeclared(directory.path()) ? ON_TRUST : null;
    return peer.sights(user).view(directory, presumption, clock.millis());
  }

  /**
   * Returns what the host must find for the job to start, or null unless it sees everything or can
   * be shipped to.
   */
  @Nullable List<Directory> checks(Peer peer, Needs needs) {
    List<Directory> checks = new ArrayList<>(needs.directories().size());
    for (Directory directory : needs.directories()) {
      if (!(view(peer, needs.user(), directory) instanceof Sights.Sees sees)) {
        return needs.shipping().reaches(peer.name()) ? List.of() : null;
      }
      checks.add(new Directory(directory.path(), sees.expected()));
    }
    return checks;
  }

  /**
   * Returns whether another host or this one could see old names in the directories that were
   * checked for a job there.
   */
  boolean cachesNames(Peer peer, Needs needs, List<Directory> checks) {
    for (int i = 0; i < checks.size() && !peer.isOwn(); i++) {
      Directory ours = needs.directories().get(i);
      if (!isDeclared(ours.path())
          && (peer.sights(needs.user()).cachesNames(checks.get(i).identity())
              || cachesNamesHere.test(ours.identity()))) {
        return true;
      }
    }
    return false;
  }

  /** Returns the first of the job's directories that the host is known not to see. */
  @Nullable Directory unseen(Peer peer, Needs needs) {
    for (Directory directory : mustSee(peer, needs)) {
      if (view(peer, needs.user(), directory) instanceof Sights.Blind) {
        return directory;
      }
    }
    return null;
  }

  /** Returns what keeps the host from the job's directories, in words, or null if nothing yet. */
  @Nullable String obstacle(Peer peer, Needs needs) {
    for (Directory directory : mustSee(peer, needs)) {
      Sights.View view = view(peer, needs.user(), directory);
      if (view instanceof Sights.Blind blind) {
        return "does not see " + directory.path() + " (" + blind.reason() + ")";
      }
      if (view == Sights.Open.SILENT) {
        return "has not said whether it sees " + directory.path();
      }
    }
    return null;
  }

  /** The host did not find what was expected, so it must be asked. */
  void doubt(Peer peer, Needs needs) {
    needs
        .directories()
        .forEach(
            directory ->
                peer.sights(needs.user()).find(directory, Sights.Open.UNKNOWN, clock.millis()));
  }

  private static List<Directory> mustSee(Peer peer, Needs needs) {
    return needs.shipping().reaches(peer.name()) ? List.of() : needs.directories();
  }
}
