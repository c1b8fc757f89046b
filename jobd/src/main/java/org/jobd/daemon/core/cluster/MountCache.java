package org.jobd.daemon.core.cluster;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jobd.daemon.model.Timing;
import org.jobd.jsh.process.Directory;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one host's view of our directories.
 *
 * <p>A proof is kept for a pair of mounts, ours and theirs. Every other directory on our mount is
 * then expected on theirs, which the supervisor checks as it starts the job, at no extra cost.
 */
public final class MountCache {
  private static final int MOST_KEPT = 1024;

  /** A host's view of one directory. */
  public sealed interface View {}

  /** It is taken to see it, provided that it finds this identity at the path. */
  public record Sees(Directory.Identity expected) implements View {}

  /** It sees something else there, or nothing. */
  public record Blind(String reason) implements View {}

  public enum Open implements View {
    UNKNOWN,
    /** It was asked and has not answered; its file server may be hung. */
    SILENT
  }

  private record Finding(View view, long untilMillis) {}

  private record Mounts(Directory.Identity ours, Directory.Identity theirs) {}

  private record Proof(Mounts mounts, boolean shared, boolean sameInodes, long untilMillis) {
    Sees expecting(Directory directory) {
      return new Sees(mounts.theirs.withInode(sameInodes ? directory.identity().inode() : 0));
    }
  }

  private final Map<Directory, Finding> findings = new LinkedHashMap<>();
  private final Map<Mounts, Proof> proofs = new LinkedHashMap<>();
  private final Map<Directory.Identity, Proof> lastShared = new LinkedHashMap<>();
  private final Map<Directory.Identity, Long> silentUntilMillis = new LinkedHashMap<>();

  /** Of the host's own mounts, whether each caches names. */
  private final Map<Directory.Identity, Boolean> caching = new LinkedHashMap<>();

  public void noteCaching(Directory.Identity theirs, boolean cachesNames) {
    keep(caching, theirs.mountOnly(), cachesNames);
  }

  public boolean cachesNames(Directory.Identity theirs) {
    return caching.getOrDefault(theirs.mountOnly(), false);
  }

  /** The presumption, if there is one, holds until a job finds it false. */
  public View view(Directory directory, @Nullable Sees presumption, long now) {
    Directory.Identity mount = directory.identity().mountOnly();
    Finding finding = findings.get(directory);
    View view;
    if (finding != null && now < finding.untilMillis) {
      view = finding.view;
    } else if (presumption != null) {
      view = presumption;
    } else {
      Proof proof = lastShared.get(mount);
      view = proof != null && now < proof.untilMillis ? proof.expecting(directory) : Open.UNKNOWN;
    }
    return view == Open.UNKNOWN && now < silentUntilMillis.getOrDefault(mount, Long.MIN_VALUE)
        ? Open.SILENT
        : view;
  }

  public void find(Directory directory, View view, long now) {
    keep(
        findings,
        directory,
        new Finding(
            view, now + (view instanceof Sees ? Timing.SHARED_MILLIS : Timing.UNSEEN_MILLIS)));
  }

  /** Judges what the host found at the path by earlier proofs. Returns false if none applies. */
  public boolean recognize(Directory directory, Directory.Identity theirs, long now) {
    Proof proof = proofs.get(new Mounts(directory.identity().mountOnly(), theirs.mountOnly()));
    if (proof == null || now >= proof.untilMillis) {
      return false;
    }
    boolean same =
        proof.shared && (!proof.sameInodes || theirs.inode() == directory.identity().inode());
    find(
        directory,
        same ? new Sees(theirs) : new Blind("it has another directory at that path"),
        now);
    return true;
  }

  public void prove(Directory directory, Directory.Identity theirs, boolean shared, long now) {
    Mounts mounts = new Mounts(directory.identity().mountOnly(), theirs.mountOnly());
    boolean sameInodes = theirs.inode() == directory.identity().inode();
    Proof proof =
        new Proof(
            mounts,
            shared,
            sameInodes,
            now + (shared ? Timing.SHARED_MILLIS : Timing.UNSHARED_MILLIS));
    keep(proofs, mounts, proof);
    if (shared) {
      keep(lastShared, mounts.ours, proof);
    }
    recognize(directory, theirs, now);
  }

  public void silent(Directory directory, long now) {
    keep(silentUntilMillis, directory.identity().mountOnly(), now + Timing.UNSEEN_MILLIS);
  }

  void answered() {
    silentUntilMillis.clear();
  }

  private static <K, V> void keep(Map<K, V> map, K key, V value) {
    map.remove(key);
    map.put(key, value);
    if (map.size() > MOST_KEPT) {
      map.remove(map.keySet().iterator().next());
    }
  }
}
