package org.jobd.daemon.view.tree;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.jobd.jsh.job.ViewExit;

/**
 * Bounds what one job's view holds: memory, out of what all views share, and scratch space on disk.
 */
public final class ViewLimits {
  private final AtomicLong sharedFreeBytes;
  private final Path scratchFolder;
  private long freeDiskBytes;
  private long memoryBytes;

  public ViewLimits(AtomicLong sharedFreeBytes, Path scratchFolder, long diskBytes) {
    this.sharedFreeBytes = sharedFreeBytes;
    this.scratchFolder = scratchFolder;
    this.freeDiskBytes = diskBytes;
  }

  /** Takes memory for content that could go to disk instead. Half is left for what could not. */
  boolean tryTakeSpareMemory(long bytes) {
    return sharedFreeBytes.get() > Runtime.getRuntime().maxMemory() / 8 && tryTakeMemory(bytes);
  }

  void takeMemory(long bytes) throws IOException {
    if (!tryTakeMemory(bytes)) {
      throw new IOException("jobd has no memory left for so many files");
    }
  }

  private boolean tryTakeMemory(long bytes) {
    memoryBytes += bytes;
    return sharedFreeBytes.addAndGet(-bytes) >= 0;
  }

  void giveBackMemory(long bytes) {
    memoryBytes -= bytes;
    sharedFreeBytes.addAndGet(bytes);
  }

  /** Counts a change in the size of the job's files. */
  void growFiles(long bytes) throws ViewExitException {
    freeDiskBytes -= bytes;
    if (freeDiskBytes < 0) {
      throw new ViewExitException(ViewExit.Cause.TOO_LARGE, "what it writes");
    }
  }

  /**
   * The file has no name by the time that this returns, so not even a crash can leave it behind.
   */
  FileChannel openScratch() throws IOException {
    return FileChannel.open(
        Files.createDirectories(scratchFolder).resolve("scratch-" + UUID.randomUUID()),
        StandardOpenOption.CREATE_NEW,
        StandardOpenOption.READ,
        StandardOpenOption.WRITE,
        StandardOpenOption.DELETE_ON_CLOSE);
  }

  void releaseAll() {
    giveBackMemory(memoryBytes);
  }
}
