package org.jobd.daemon.store;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.Executor;
import org.jobd.jsh.status.SlurmIds;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands out job numbers that no daemon of this host has used before.
 *
 * <p>The file {@code next-job} holds one decimal number, above every number that may have been
 * used. Numbers are reserved a thousand ahead, on another thread, once half of the previous
 * reservation is used; a restart skips the unused rest. Jobs never wait for that write: if the disk
 * stalls, numbers go on past the one in the file.
 */
public final class JobNumbers {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final int BATCH = 1000;
  private static final int WIDTH = 19;

  private final Path path;
  private final Executor disk;
  private long next;
  private long reserveAt;
  private boolean beyondReserved;

  /** The number to write to the file, and the number that is known to be there. */
  private volatile long toReserve;

  private volatile long reserved;

  /** The executor does the writes after start-up. It may drop a write while another is waiting. */
  public JobNumbers(Path state, Executor disk) throws IOException {
    this.path = state.resolve("next-job");
    this.disk = disk;
    String stored;
    try (InputStream in = Files.newInputStream(path)) {
      stored = new String(in.readNBytes(2 * WIDTH), US_ASCII).strip();
    } catch (NoSuchFileException e) {
      stored = "";
    }
    if (!stored.matches("[0-9]{0,18}")) {
      throw new IOException(
          path + " is damaged; write a number above every job id in it, or remove it");
    }
    next = stored.isEmpty() ? 1 : Long.parseLong(stored);
    advanceReservation();
    write();
  }

  public long next() {
    if (SlurmIds.contains(next)) {
      skipPast(SlurmIds.END);
    }
    if (next >= reserveAt) {
      reserve();
    }
    boolean beyond = next >= reserved;
    if (beyond && !beyondReserved) {
      LOG.warn(
          "{} has not been written in time, so job ids may repeat if jobd ends now; check its disk",
          path);
    }
    beyondReserved = beyond;
    return next++;
  }

  /** Takes a number that was chosen elsewhere. Returns false if it may have been used here. */
  public boolean take(long number) {
    boolean isUnused = number >= next;
    skipPast(number);
    return isUnused;
  }

  /** Ensures that all later numbers are higher than the given one. */
  public void skipPast(long used) {
    if (next <= used) {
      next = used + 1;
      if (next >= reserveAt) {
        reserve();
      }
    }
  }

  /** Writes the file again if it has been deleted. Blocks on the disk; any thread may call it. */
  public void restoreFile() throws IOException {
    if (Files.notExists(path)) {
      write();
      LOG.warn("{} was deleted, and has been written again", path);
    }
  }

  private void advanceReservation() {
    toReserve = next + BATCH;
    reserveAt = next + BATCH / 2;
  }

  private void reserve() {
    advanceReservation();
    disk.execute(
        () -> {
          try {
            write();
          } catch (IOException e) {
            LOG.warn(
                "cannot write {}: {}; job ids may repeat after a restart", path, e.getMessage());
          }
        });
  }

  /** Overwrites the file in place, at a fixed width, so that the write succeeds on a full disk. */
  private synchronized void write() throws IOException {
    long number = toReserve;
    String digits = Long.toString(number);
    try (FileChannel file =
        FileChannel.open(
            path, StandardOpenOption.CREATE, StandardOpenOption.WRITE, StandardOpenOption.DSYNC)) {
      file.write(
          ByteBuffer.wrap((digits + " ".repeat(WIDTH - digits.length()) + "\n").getBytes(US_ASCII)),
          0);
    }
    reserved = number;
  }
}
