package org.jobd.daemon.store;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;

/** Held by a daemon for as long as it lives, so that no second one uses the same files. */
public final class DaemonLock {
  private static final String FILE = "lock";

  /** A lock lasts only while its channel can be reached. */
  private static final List<FileLock> HELD = new ArrayList<>();

  private DaemonLock() {}

  /** Returns false if another process holds it. */
  public static boolean acquire(Path state) throws IOException {
    Files.createDirectories(state);
    FileChannel channel =
        FileChannel.open(state.resolve(FILE), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    FileLock lock = channel.tryLock();
    if (lock == null) {
      channel.close();
      return false;
    }
    return HELD.add(lock);
  }

  /** Returns once no daemon holds it. */
  public static void awaitRelease(Path state) throws IOException {
    try (FileChannel channel = FileChannel.open(state.resolve(FILE), StandardOpenOption.WRITE)) {
      channel.lock().release();
    } catch (NoSuchFileException expected) {
      // No daemon has ever run here.
    }
  }
}
