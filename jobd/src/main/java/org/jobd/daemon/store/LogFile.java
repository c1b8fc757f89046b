package org.jobd.daemon.store;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jobd.daemon.core.replica.LogStorage;
import org.jobd.daemon.io.Inode;

/** A controller's log.db. A transaction begins with the first change, and ends with a sync. */
public final class LogFile implements LogStorage, Closeable {
  private static final List<String> MIGRATIONS =
      List.of(
          """
      CREATE TABLE entries (position INTEGER PRIMARY KEY, entry BLOB NOT NULL);
      CREATE TABLE named_values (name TEXT PRIMARY KEY, value BLOB NOT NULL);
      """);

  private final Sql sql;
  private final List<Inode> files;
  private boolean inTransaction;

  private LogFile(Sql sql, List<Inode> files) {
    this.sql = sql;
    this.files = files;
  }

  public static LogFile open(Path file) throws IOException {
    Database.useInstalledLibrary(file);
    return Sql.asIo(
        () -> {
          Sql sql = new Sql(file, false);
          try {
            Schema.migrate(sql, MIGRATIONS);
            sql.script(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 8000000; SELECT count(*) FROM named_values");
            return new LogFile(sql, List.of(new Inode(file), new Inode(Path.of(file + "-wal"))));
          } catch (IOException | SQLException e) {
            sql.close();
            throw e;
          }
        });
  }

  @Override
  public Optional<byte[]> get(String name) throws IOException {
    return blobs("SELECT value FROM named_values WHERE name = ?", name).stream().findFirst();
  }

  @Override
  public void put(String name, byte[] value) throws IOException {
    change("REPLACE INTO named_values VALUES (?, ?)", name, value);
  }

  @Override
  public Optional<byte[]> entry(long index) throws IOException {
    return blobs("SELECT entry FROM entries WHERE position = ?", index).stream().findFirst();
  }

  @Override
  public List<byte[]> entries() throws IOException {
    return blobs("SELECT entry FROM entries ORDER BY position");
  }

  @Override
  public void append(long index, byte[] entry) throws IOException {
    change("INSERT INTO entries VALUES (?, ?)", index, entry);
  }

  @Override
  public void remove(long firstIndex, long lastIndex) throws IOException {
    change("DELETE FROM entries WHERE position BETWEEN ? AND ?", firstIndex, lastIndex);
  }

  @Override
  public void sync() throws IOException {
    if (inTransaction) {
      update("COMMIT");
      inTransaction = false;
    }
    for (Inode file : files) {
      if (!file.isAtItsPath()) {
        throw new Database.MovedException();
      }
    }
  }

  private List<byte[]> blobs(String query, Object... values) throws IOException {
    return Sql.asIo(() -> sql.list(query, row -> row.getBytes(1), values));
  }

  private void change(String statement, Object... values) throws IOException {
    if (!inTransaction) {
      update("BEGIN IMMEDIATE");
      inTransaction = true;
    }
    update(statement, values);
  }

  private void update(String statement, Object... values) throws IOException {
    Sql.runAsIo(() -> sql.update(statement, values));
  }

  @Override
  public void close() throws IOException {
    Sql.runAsIo(sql::close);
  }
}
