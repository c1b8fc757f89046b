package org.jobd.daemon.core.cluster;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.process.Directory;
import org.jspecify.annotations.Nullable;

/**
 * A cache of which of our directories one host sees.
 *
 * <p>A proof of sharing is kept for a pair of mounts, ours and the host's. Every other directory on
 * our mount is then expected on the host's mount. The supervisor checks that as it starts the job,
 * at no extra cost.
 */
public final class MountCache {
  private static final int MAX_ENTRIES = 1024;

  /** Whether a host sees one directory. */
  public sealed interface Visibility {}

  /** The host is taken to see the directory, provided that it finds this identity at the path. */
  public record Visible(Directory.Identity expected) implements Visibility {}

  /** The host has another directory at the path, or nothing. */
  public record NotVisible(String reason) implements Visibility {}

  public enum Undecided implements Visibility {
    UNKNOWN,
    /** The host was asked and has not answered; its file server may be hung. */
    SILENT,
    /** No host that is known to see the directory is up to write a token there. */
    UNPROVABLE
  }

  private record Entry(Visibility visibility, long untilMillis) {}

  private record Mounts(Directory.Identity ours, Directory.Identity theirs) {}

  private record Proof(Mounts mounts, boolean shared, boolean sameInodes, long untilMillis) {
    Visible expecting(Directory directory) {
      return new Visible(mounts.theirs.withInode(sameInodes ? directory.identity().inode() : 0));
    }
  }

  private final Map<Directory, Entry> entries = new LinkedHashMap<>();
  private final Map<Mounts, Proof> proofs = new LinkedHashMap<>();
  private final Map<Directory.Identity, Proof> lastShared = new LinkedHashMap<>();
  private final Map<Directory.Identity, Long> silentUntilMillis = new LinkedHashMap<>();

  /** Whether each of the host's own mounts caches file names. */
  private final Map<Directory.Identity, Boolean> cachesNamesByMount = new LinkedHashMap<>();

  public void noteCaching(Directory.Identity theirs, boolean cachesNames) {
    putBounded(cachesNamesByMount, theirs.mountOnly(), cachesNames);
  }

  public boolean cachesNames(Directory.Identity theirs) {
    return cachesNamesByMount.getOrDefault(theirs.mountOnly(), false);
  }

  /**
   * Returns whether the host sees a directory. The presumption, if any, applies unless the cache
   * has an entry for that very directory.
   */
  public Visibility visibility(Directory directory, @Nullable Visible presumption, long now) {
    Directory.Identity mount = directory.identity().mountOnly();
    Entry entry = entries.get(directory);
    Visibility visibility;
    if (entry != null && now < entry.untilMillis) {
      visibility = entry.visibility;
    } else if (presumption != null) {
      visibility = presumption;
    } else {
      Proof proof = lastShared.get(mount);
      visibility =
          proof != null && now < proof.untilMillis ? proof.expecting(directory) : Undecided.UNKNOWN;
    }
    return visibility == Undecided.UNKNOWN
            && now < silentUntilMillis.getOrDefault(mount, Long.MIN_VALUE)
        ? Undecided.SILENT
        : visibility;
  }

  public void put(Directory directory, Visibility visibility, long now) {
    putBounded(
        entries,
        directory,
        new Entry(
            visibility,
            now
                + (visibility instanceof Visible
                    ? Timing.SHARED_PROOF_MILLIS
                    : Timing.NOT_VISIBLE_MILLIS)));
  }

  /**
   * Uses an earlier proof to decide whether what the host found at the path is our directory.
   * Returns false if no proof applies.
   */
  public boolean applyProof(Directory directory, Directory.Identity theirs, long now) {
    Proof proof = proofs.get(new Mounts(directory.identity().mountOnly(), theirs.mountOnly()));
    if (proof == null || now >= proof.untilMillis) {
      return false;
    }
    boolean same =
        proof.shared && (!proof.sameInodes || theirs.inode() == directory.identity().inode());
    put(
        directory,
        same ? new Visible(theirs) : new NotVisible("it has another directory at that path"),
        now);
    return true;
  }

  public void recordProof(
      Directory directory, Directory.Identity theirs, boolean shared, long now) {
    Mounts mounts = new Mounts(directory.identity().mountOnly(), theirs.mountOnly());
    boolean sameInodes = theirs.inode() == directory.identity().inode();
    Proof proof =
        new Proof(
            mounts,
            shared,
            sameInodes,
            now + (shared ? Timing.SHARED_PROOF_MILLIS : Timing.UNSHARED_PROOF_MILLIS));
    putBounded(proofs, mounts, proof);
    if (shared) {
      putBounded(lastShared, mounts.ours, proof);
    }
    applyProof(directory, theirs, now);
  }

  public void markSilent(Directory directory, long now) {
    putBounded(
        silentUntilMillis, directory.identity().mountOnly(), now + Timing.NOT_VISIBLE_MILLIS);
  }

  void clearSilence() {
    silentUntilMillis.clear();
  }

  private static <K, V> void putBounded(Map<K, V> map, K key, V value) {
    map.remove(key);
    map.put(key, value);
    if (map.size() > MAX_ENTRIES) {
      map.remove(map.keySet().iterator().next());
    }
  }
}
