package org.jobd.daemon.view.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import org.jobd.daemon.view.tree.ViewExitException;
import org.jobd.jsh.job.ViewExit;
import org.jspecify.annotations.Nullable;

/**
 * The content of callers' files, on disk and within one limit for all callers. The file that was
 * used longest ago makes room. Its methods block, and any thread may call them.
 *
 * <p>A file is named by its version on the caller's host, and by a checksum. Nothing is synced, so
 * a file from an earlier daemon is used only if it still has that checksum.
 */
public final class ContentStore {
  private static final Pattern NAME = Pattern.compile("([0-9a-f]{1,16})-([0-9a-f]{1,8})");

  /** What a file takes on disk is counted in blocks, and in memory it takes a little too. */
  private static final long MIN_COUNTED_BYTES = 4096;

  private static final int MAX_FILES = 50_000;

  /**
   * One version of one caller's file.
   *
   * @param folder the caller's own folder in the store
   */
  public record Key(Path folder, long version) {}

  private record Stored(String name, long countedBytes, boolean verified) {}

  private final Path root;
  private final Map<Key, Stored> files = new LinkedHashMap<>(16, 0.75f, true);
  private volatile long limitBytes;
  private long usedBytes;
  private boolean loaded;

  public ContentStore(Path root) {
    this.root = root;
  }

  /** It takes effect when the next file is stored. This method does not block. */
  public void setLimit(long bytes) {
    limitBytes = bytes;
  }

  public long limitBytes() {
    return limitBytes;
  }

  public Path folderFor(String host, String user) {
    return root.resolve(URLEncoder.encode(user + "@" + host, UTF_8));
  }

  /** Returns whether the content is stored. */
  public boolean has(Key key) throws IOException {
    return find(key) != null;
  }

  /**
   * Fills the buffer from the offset, as far as the file goes. Returns false if it is not stored.
   */
  public boolean read(Key key, long offset, ByteBuffer into) throws IOException {
    Stored stored = find(key);
    if (stored == null) {
      return false;
    }
    try (FileChannel file = FileChannel.open(key.folder.resolve(stored.name))) {
      for (long at = offset, count; into.hasRemaining() && (count = file.read(into, at)) > 0; ) {
        at += count;
      }
      return true;
    } catch (NoSuchFileException evicted) {
      remove(key);
      return false;
    }
  }

  private @Nullable Stored find(Key key) throws IOException {
    Stored stored;
    synchronized (this) {
      load();
      stored = files.get(key);
    }
    if (stored == null || stored.verified) {
      return stored;
    } else if (!isIntact(key.folder.resolve(stored.name))) {
      remove(key);
      return null;
    }
    synchronized (this) {
      files.replace(key, stored, new Stored(stored.name, stored.countedBytes, true));
    }
    return stored;
  }

  private static boolean isIntact(Path file) throws IOException {
    try (CheckedInputStream in = new CheckedInputStream(Files.newInputStream(file), new CRC32C())) {
      in.transferTo(OutputStream.nullOutputStream());
      return file.toString().endsWith("-" + Long.toHexString(in.getChecksum().getValue()));
    } catch (NoSuchFileException gone) {
      return false;
    }
  }

  /**
   * Begins to store a file.
   *
   * @param secret no later daemon may keep the file
   */
  public Writer create(Key key, String path, long size, boolean secret)
      throws IOException, ViewExitException {
    long countedBytes = Math.max(size, MIN_COUNTED_BYTES);
    synchronized (this) {
      load();
      while (countedBytes <= limitBytes
          && !files.isEmpty()
          && (usedBytes + countedBytes > limitBytes || files.size() >= MAX_FILES)) {
        remove(files.keySet().iterator().next());
      }
      if (usedBytes + countedBytes > limitBytes) {
        throw new ViewExitException(ViewExit.Cause.TOO_LARGE, path);
      }
      Writer writer = new Writer(key, countedBytes, secret);
      usedBytes += countedBytes;
      return writer;
    }
  }

  public synchronized void remove(Key key) throws IOException {
    Stored stored = files.remove(key);
    if (stored != null) {
      usedBytes -= stored.countedBytes;
      Files.deleteIfExists(key.folder.resolve(stored.name));
    }
  }

  /** Finds what earlier daemons have stored, and removes their unfinished and secret files. */
  public synchronized void load() throws IOException {
    if (loaded || !Files.isDirectory(root)) {
      loaded = true;
      return;
    }
    try (Stream<Path> all = Files.find(root, 2, (path, attributes) -> attributes.isRegularFile())) {
      for (Path file : all.toList()) {
        Matcher name = NAME.matcher(file.getFileName().toString());
        if (name.matches()) {
          Stored stored =
              new Stored(name.group(), Math.max(Files.size(file), MIN_COUNTED_BYTES), false);
          files.put(
              new Key(requireNonNull(file.getParent()), Long.parseUnsignedLong(name.group(1), 16)),
              stored);
          usedBytes += stored.countedBytes;
        } else {
          Files.deleteIfExists(file);
        }
      }
    }
    loaded = true;
  }

  /** A file that is being stored. Closing it before {@link #finish} drops it. */
  public final class Writer implements Closeable {
    private final Key key;
    private final long countedBytes;
    private final boolean secret;
    private final Path partial;
    private final FileChannel file;
    private final CRC32C checksum = new CRC32C();

    private Writer(Key key, long countedBytes, boolean secret) throws IOException {
      this.key = key;
      this.countedBytes = countedBytes;
      this.secret = secret;
      if (!Files.isDirectory(key.folder)) {
        Files.createDirectories(key.folder);
      }
      this.partial =
          key.folder.resolve("partial-" + Long.toHexString(ThreadLocalRandom.current().nextLong()));
      this.file =
          FileChannel.open(partial, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    }

    public void append(ByteBuffer data) throws IOException {
      checksum.update(data.duplicate());
      while (data.hasRemaining()) {
        file.write(data);
      }
    }

    public void finish() throws IOException {
      String name =
          (secret ? "secret-" : "")
              + Long.toHexString(key.version)
              + "-"
              + Long.toHexString(checksum.getValue());
      synchronized (ContentStore.this) {
        remove(key);
        Files.move(partial, key.folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
        files.put(key, new Stored(name, countedBytes, true));
      }
      try {
        file.close();
      } catch (IOException e) {
        remove(key); // A file server may report a full disk only now.
        throw e;
      }
    }

    @Override
    public void close() throws IOException {
      if (file.isOpen()) {
        synchronized (ContentStore.this) {
          usedBytes -= countedBytes;
        }
        Files.deleteIfExists(partial);
        file.close();
      }
    }
  }
}
