package org.jobd.daemon.store;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jobd.daemon.io.Inode;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The file lock that a daemon holds as long as it lives, so that no second daemon uses its state
 * folder.
 */
public final class DaemonLock {
  private static final String FILE = "lock";

  private static final Logger LOG = LoggerFactory.getLogger("jobd");

  /**
   * Keeps the channels from being garbage-collected, which would release the lock before the
   * process ends.
   */
  private static final Set<FileChannel> OPEN = ConcurrentHashMap.newKeySet();

  private record LockedFile(FileChannel channel, Inode file) {}

  private final Path path;
  private final Inode folder;
  private LockedFile held;

  private DaemonLock(Path state, LockedFile held) throws IOException {
    this.path = state.resolve(FILE);
    this.held = held;
    OPEN.add(FileChannel.open(state));
    this.folder = new Inode(state);
  }

  /** Returns empty if another process holds the lock. */
  public static Optional<DaemonLock> acquire(Path state) throws IOException {
    Files.createDirectories(state);
    Optional<LockedFile> held = tryLock(state.resolve(FILE));
    return held.isPresent() ? Optional.of(new DaemonLock(state, held.get())) : Optional.empty();
  }

  private static Optional<LockedFile> tryLock(Path path) throws IOException {
    FileChannel channel =
        FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    try {
      if (channel.tryLock() != null) {
        LockedFile held = new LockedFile(channel, new Inode(path));
        OPEN.add(channel);
        return Optional.of(held);
      }
    } catch (IOException e) {
      channel.close();
      throw e;
    }
    channel.close();
    return Optional.empty();
  }

  /**
   * Returns whether the state folder is still the one in which the lock was taken. Blocks on the
   * disk.
   */
  public boolean isFolderInPlace() throws IOException {
    return folder.isAtItsPath();
  }

  /**
   * Takes the lock again if its file was deleted or replaced. Returns false if another process took
   * it first. Blocks on the disk.
   */
  public boolean reacquireIfDeleted() throws IOException {
    if (held.file.isAtItsPath()) {
      return true;
    }
    Optional<LockedFile> fresh = tryLock(path);
    if (fresh.isPresent()) {
      FileChannel old = held.channel;
      held = fresh.get();
      LOG.warn("{} was deleted, and has been made again", path);
      OPEN.remove(old);
      old.close();
    }
    return fresh.isPresent();
  }

  /**
   * Returns whether a daemon holds the lock, as far as this user can tell. A daemon must not call
   * this, since closing the file would release its own lock.
   */
  public static boolean isHeld(Path state) throws IOException {
    try (FileChannel channel = FileChannel.open(state.resolve(FILE), StandardOpenOption.WRITE)) {
      return channel.tryLock() == null;
    } catch (NoSuchFileException | AccessDeniedException e) {
      return false;
    }
  }

  /** Returns once no daemon holds the lock. */
  public static void awaitRelease(Path state) throws IOException {
    try (FileChannel channel = FileChannel.open(state.resolve(FILE), StandardOpenOption.WRITE)) {
      channel.lock().release();
    } catch (NoSuchFileException expected) {
      // No daemon has ever run here.
    }
  }
}
