package org.jobd.daemon.core.replica;

import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * A controller's Raft log, and a few named values. Changes are durable only after {@link #sync}.
 */
public interface LogStorage {
  Optional<byte[]> get(String name) throws IOException;

  void put(String name, byte[] value) throws IOException;

  Optional<byte[]> entry(long index) throws IOException;

  /** Returns the entries in the order of their indices. */
  List<byte[]> entries() throws IOException;

  void append(long index, byte[] entry) throws IOException;

  /** Removes the entries from one index to another, both included. */
  void remove(long firstIndex, long lastIndex) throws IOException;

  /** Makes all changes durable, or in a crash none of those since the last sync. */
  void sync() throws IOException;
}
