package org.jobd.daemon.store;

import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jobd.daemon.core.replica.QueueStorage;
import org.jobd.daemon.io.EventLoop;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A controller's queue.db: the tables of jobs.db, and the position in the log that they stand for.
 * It is synced only before the log is cut, since until then the log can make up for a crash.
 */
public final class QueueFile implements QueueStorage, Closeable {
  private static final Logger LOG = LoggerFactory.getLogger("jobd");
  private static final String APPLIED = "SELECT position FROM applied";

  private final Path file;
  private final Path outgoing;
  private final Path incoming;
  private final Executor replicaThread;
  private final Database database;
  private final Sql sql;
  private long appliedIndex;

  private QueueFile(Path file, Executor replicaThread) throws IOException, SQLException {
    this.file = file;
    this.outgoing = Path.of(file + ".out");
    this.incoming = Path.of(file + ".in");
    this.replicaThread = replicaThread;
    Files.deleteIfExists(outgoing);
    Files.deleteIfExists(incoming);
    this.database = new Database(file);
    this.sql = database.sql;
    try {
      sql.script(
          """
          CREATE TABLE IF NOT EXISTS applied (position INTEGER NOT NULL);
          CREATE TABLE IF NOT EXISTS pieces (position INTEGER PRIMARY KEY, piece BLOB NOT NULL);
          INSERT INTO applied SELECT 0 WHERE NOT EXISTS (SELECT * FROM applied);
          PRAGMA synchronous = NORMAL
          """);
      appliedIndex = readAppliedIndex(sql);
    } catch (SQLException e) {
      database.close();
      throw e;
    }
  }

  /** The executor runs the callback of {@link #makeCopy}. */
  public static QueueFile open(Path file, Executor replicaThread) throws IOException {
    return Sql.asIo(() -> new QueueFile(file, replicaThread));
  }

  /** Words a failure of a controller's files. */
  public static String explain(Path folder, Throwable failure) {
    return Database.explain(
        folder, failure, "move it away, and the other controllers will send their copy");
  }

  private static long readAppliedIndex(Sql from) throws SQLException {
    return from.list(APPLIED, row -> row.getLong(1)).get(0);
  }

  @Override
  public long appliedIndex() {
    return appliedIndex;
  }

  @Override
  public void addPiece(long index, boolean isFirst, byte[] piece) throws IOException {
    commit(
        index,
        new PendingWrites(),
        () -> {
          sql.update("DELETE FROM pieces WHERE position < ?", isFirst ? index : 0);
          sql.replace("pieces", index, piece);
        });
  }

  @Override
  public byte[] pieces() throws IOException {
    ByteArrayOutputStream joined = new ByteArrayOutputStream();
    Sql.asIo(() -> sql.list("SELECT piece FROM pieces ORDER BY position", row -> row.getBytes(1)))
        .forEach(joined::writeBytes);
    return joined.toByteArray();
  }

  @Override
  public void apply(long index, byte[] change) throws IOException {
    commit(
        index,
        ChangeCodec.decode(change),
        () -> sql.update("DELETE FROM pieces WHERE position < ?", index));
  }

  private void commit(long index, PendingWrites changes, Sql.TransactionBody more)
      throws IOException {
    appliedIndex =
        Sql.asIo(
            () -> {
              database.commit(
                  changes,
                  () -> {
                    more.run();
                    sql.update("REPLACE INTO applied (rowid, position) VALUES (1, ?)", index);
                  });
              return index;
            });
  }

  @Override
  public void sync(long index) throws IOException {
    Sql.runAsIo(() -> sql.script("PRAGMA synchronous = FULL"));
    // SQLite skips a write that changes nothing, and with it the sync. So the row goes and returns.
    commit(
        Math.max(index, appliedIndex),
        new PendingWrites(),
        () -> sql.update("DELETE FROM applied"));
    Sql.runAsIo(() -> sql.script("PRAGMA synchronous = NORMAL"));
  }

  @Override
  public void makeCopy(Consumer<Optional<Copy>> done) {
    EventLoop.daemonThread(
            "copy",
            () -> {
              Optional<Copy> copy = tryToCopy();
              replicaThread.execute(() -> done.accept(copy));
            })
        .start();
  }

  private Optional<Copy> tryToCopy() {
    try (Sql source = new Sql(file, true)) {
      deleteCopy();
      source.update("VACUUM INTO ?", outgoing.toString());
      try (Sql copy = new Sql(outgoing, true)) {
        return Optional.of(new Copy(readAppliedIndex(copy), Files.size(outgoing)));
      }
    } catch (IOException | SQLException e) {
      LOG.warn("another controller needs a copy of the queue, but {}", explain(outgoing, e));
      return Optional.empty();
    }
  }

  @Override
  public byte[] readCopy(long offset, int maxBytes) throws IOException {
    try (FileChannel channel = FileChannel.open(outgoing)) {
      return Channels.newInputStream(channel.position(offset)).readNBytes(maxBytes);
    }
  }

  @Override
  public void deleteCopy() throws IOException {
    Files.deleteIfExists(outgoing);
  }

  @Override
  public void receiveCopy(long offset, byte[] piece) throws IOException {
    Files.write(
        incoming,
        piece,
        StandardOpenOption.CREATE,
        offset == 0 ? StandardOpenOption.TRUNCATE_EXISTING : StandardOpenOption.APPEND);
  }

  @Override
  public void installCopy() throws IOException {
    appliedIndex =
        Sql.asIo(
            () -> {
              sql.restore(incoming);
              return readAppliedIndex(sql);
            });
    sync(appliedIndex);
    Files.delete(incoming);
  }

  @Override
  public void close() throws IOException {
    Sql.runAsIo(database::close);
  }
}
