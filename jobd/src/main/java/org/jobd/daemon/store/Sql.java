package org.jobd.daemon.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Text;
import org.jspecify.annotations.Nullable;
import org.sqlite.JDBC;
import org.sqlite.SQLiteConnection;
import org.sqlite.SQLiteErrorCode;

/** One SQLite connection, for one thread. Values are passed only as bound parameters. */
final class Sql implements AutoCloseable {
  /** Converts the current row to a value. */
  interface RowMapper<T> {
    T read(ResultSet row) throws SQLException;
  }

  interface RowVisitor {
    void visit(ResultSet row) throws SQLException;
  }

  interface TransactionBody {
    void run() throws SQLException;
  }

  private static final Pattern NETWORK_FILE_SYSTEM =
      Pattern.compile("nfs4?|cifs|smb3|afs|ceph|lustre|gpfs|beegfs|9p|virtiofs|fuse(\\..*)?");

  private final Connection connection;
  private final Map<String, PreparedStatement> prepared = new HashMap<>();

  /** Opens the file by URI, so that no character in its path has a special meaning. */
  Sql(Path file, boolean readOnly) throws SQLException {
    String options = "?vfs=" + vfsFor(file) + (readOnly ? "&mode=ro" : "");
    connection = JDBC.createConnection("jdbc:sqlite:" + file.toUri() + options, new Properties());
  }

  /**
   * The index of a write-ahead log is a file that all readers map, which a network file system
   * cannot keep the same for all. unix-excl keeps it in memory and locks other processes out. That
   * would needlessly stop backups from a local disk.
   */
  private static String vfsFor(Path file) throws SQLException {
    try {
      String type = Files.getFileStore(file.toAbsolutePath().resolveSibling(".")).type();
      return NETWORK_FILE_SYSTEM.matcher(type).matches() ? "unix-excl" : "unix";
    } catch (IOException e) {
      // The JDK finds no mount for some folders in containers and chroots.
      return "unix";
    }
  }

  void script(String statements) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.executeUpdate(statements);
    }
  }

  void update(String statement, @Nullable Object... values) throws SQLException {
    bind(statement, values).executeUpdate();
  }

  /** Writes a whole row, in the order of the table's columns. */
  void replace(String table, @Nullable Object... values) throws SQLException {
    update("REPLACE INTO " + table + " VALUES (?" + ",?".repeat(values.length - 1) + ")", values);
  }

  <T> List<T> list(String query, RowMapper<T> mapper, @Nullable Object... values)
      throws SQLException {
    List<T> items = new ArrayList<>();
    try (ResultSet row = bind(query, values).executeQuery()) {
      while (row.next()) {
        items.add(mapper.read(row));
      }
    }
    return items;
  }

  /** For a query that is put together at run time, and so is not worth keeping prepared. */
  void forEach(String query, RowVisitor visitor, @Nullable Object... values) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(query);
        ResultSet row = bind(statement, values).executeQuery()) {
      while (row.next()) {
        visitor.visit(row);
      }
    }
  }

  /** As {@link #forEach}. */
  <T> List<T> listOnce(String query, RowMapper<T> mapper, @Nullable Object... values)
      throws SQLException {
    List<T> items = new ArrayList<>();
    forEach(query, row -> items.add(mapper.read(row)), values);
    return items;
  }

  /** After a failure the caller must close the connection, which rolls the transaction back. */
  void transaction(TransactionBody body) throws SQLException {
    update("BEGIN IMMEDIATE");
    body.run();
    update("COMMIT");
  }

  private PreparedStatement bind(String text, @Nullable Object[] values) throws SQLException {
    PreparedStatement statement = prepared.get(text);
    if (statement == null) {
      statement = connection.prepareStatement(text);
      prepared.put(text, statement);
    }
    return bind(statement, values);
  }

  private static PreparedStatement bind(PreparedStatement statement, @Nullable Object[] values)
      throws SQLException {
    for (int i = 0; i < values.length; i++) {
      Object value = values[i];
      statement.setObject(
          i + 1,
          value instanceof Bytes bytes
              ? bytes.toArray()
              : value instanceof Enum<?> constant ? Text.word(constant) : value);
    }
    return statement;
  }

  static Bytes bytes(ResultSet row, String column) throws SQLException {
    byte[] blob = row.getBytes(column);
    return blob == null ? Bytes.EMPTY : new Bytes(new String(blob, ISO_8859_1));
  }

  static BitSet ordinals(ResultSet row, String column) throws SQLException {
    return BitSet.valueOf(bytes(row, column).toArray());
  }

  static Stream<String> words(ResultSet row, String column) throws SQLException {
    return Stream.of(row.getString(column).split(" ")).filter(word -> !word.isEmpty());
  }

  /** Replaces the whole database with the one in a file, in one transaction. */
  void restore(Path source) throws SQLException {
    int code =
        connection
            .unwrap(SQLiteConnection.class)
            .getDatabase()
            .restore("main", source.toString(), null);
    if (code != 0) {
      throw new SQLException(
          "restoring " + source + " failed: " + SQLiteErrorCode.getErrorCode(code));
    }
  }

  /** Runs statements whose failure is to be reported as a failure of the file. */
  static <T> T asIo(Callable<T> statements) throws IOException {
    try {
      return statements.call();
    } catch (IOException | RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  static void runAsIo(TransactionBody statements) throws IOException {
    try {
      statements.run();
    } catch (SQLException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
