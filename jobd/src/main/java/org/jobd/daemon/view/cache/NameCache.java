package org.jobd.daemon.view.cache;

import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jobd.daemon.view.tree.CallerEntry;
import org.jobd.daemon.view.tree.ViewDirectory;
import org.jspecify.annotations.Nullable;

/** What jobs have found at the paths of one user on one host. It is not thread-safe. */
public final class NameCache {
  private static final int MAX_ENTRIES = 16_000;
  private static final int MAX_LISTINGS = 500;
  private static final int MAX_CHANGED_FILES = 4000;

  private final Map<String, CallerEntry> entries = lastUsed(MAX_ENTRIES);

  /** The sorted hashes of the names in directories that seldom change. */
  private final Map<String, int[]> listings = lastUsed(MAX_LISTINGS);

  private final Set<String> changedFiles = Collections.newSetFromMap(lastUsed(MAX_CHANGED_FILES));

  private static <V> Map<String, V> lastUsed(int max) {
    return new LinkedHashMap<>(16, 0.75f, true) {
      private static final long serialVersionUID = 1;

      @Override
      protected boolean removeEldestEntry(Map.Entry<String, V> eldest) {
        return size() > max;
      }
    };
  }

  public @Nullable CallerEntry get(String path) {
    return entries.get(path);
  }

  public void put(String path, CallerEntry entry) {
    CallerEntry old = entries.put(path, entry);
    if (old != null && old.isDirectory() && old.version() != entry.version()) {
      String below = ViewDirectory.join(path, "");
      entries.keySet().removeIf(other -> other.startsWith(below) && !other.equals(path));
      listings.keySet().removeIf(other -> other.equals(path) || other.startsWith(below));
    }
  }

  public Set<String> paths() {
    return entries.keySet();
  }

  /** A job is about to commit a change to this path. */
  public void changed(String path) {
    entries.remove(path);
    listings.remove(directoryOf(path));
    expectChange(path);
  }

  public void expectChange(String path) {
    changedFiles.add(path);
  }

  /** Returns whether a job has changed the file, so that another is likely to. */
  public boolean isChangedByJobs(String path) {
    return changedFiles.contains(path);
  }

  public boolean hasListing(String directory) {
    return listings.containsKey(directory);
  }

  public void putListing(String directory, List<ViewDirectory.Listed> names) {
    listings.put(
        directory, names.stream().mapToInt(listed -> listed.name().hashCode()).sorted().toArray());
  }

  /** Returns whether a directory did not have this name when it was listed. */
  public boolean isUnlisted(String directory, String name) {
    int[] hashes = listings.get(directory);
    return hashes != null && Arrays.binarySearch(hashes, name.hashCode()) < 0;
  }

  /** Forgets the absence of names that a fresh listing has. */
  public void reconcile(String directory, List<ViewDirectory.Listed> names) {
    listings.remove(directory);
    names.forEach(
        listed -> entries.remove(ViewDirectory.join(directory, listed.name()), CallerEntry.ABSENT));
  }

  public void forgetListings() {
    listings.clear();
  }

  public static String directoryOf(String path) {
    return path.substring(0, Math.max(1, path.lastIndexOf('/')));
  }
}
