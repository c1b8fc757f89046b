package org.jobd.daemon.store;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands out job numbers that no daemon of this host has used before.
 *
 * <p>The file holds one decimal number, above all that may have been used. Numbers are reserved a
 * thousand at a time, so that jobs do not wait for the disk; a restart skips the rest of them.
 */
public final class JobNumbers {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final int BATCH = 1000;
  private static final int WIDTH = 19;

  private final Path path;
  private final FileChannel file;
  private long next;
  private long reserved;

  public JobNumbers(Path state) throws IOException {
    path = state.resolve("next-job");
    file =
        FileChannel.open(
            path, StandardOpenOption.CREATE, StandardOpenOption.WRITE, StandardOpenOption.DSYNC);
    String stored;
    try (InputStream in = Files.newInputStream(path)) {
      stored = new String(in.readNBytes(2 * WIDTH), US_ASCII).strip();
    }
    if (!stored.matches("[0-9]{0,18}")) {
      throw new IOException(
          path + " is damaged; write a number above every job id in it, or remove it");
    }
    next = stored.isEmpty() ? 1 : Long.parseLong(stored);
    reserve();
  }

  public long next() {
    if (next == reserved) {
      try {
        reserve();
      } catch (IOException e) {
        LOG.warn("cannot write {}: {}; job ids may repeat after a restart", path, e.getMessage());
      }
    }
    return next++;
  }

  /** Hands out only higher ones from now on. */
  public void passOver(long used) {
    if (next <= used) {
      next = used + 1;
      reserved = next;
    }
  }

  /** Overwrites in place, at one width, which works on a full disk. */
  private void reserve() throws IOException {
    reserved = next + BATCH;
    String digits = Long.toString(reserved);
    file.write(
        ByteBuffer.wrap((digits + " ".repeat(WIDTH - digits.length()) + "\n").getBytes(US_ASCII)),
        0);
  }
}
