package org.jobd.daemon.core;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jobd.daemon.core.replica.LogStorage;
import org.jobd.daemon.core.replica.QueueStorage;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Message;

/** A controller's two files, on a disk that can fill up. Closing them loses what was not synced. */
final class SimDisk implements LogStorage, QueueStorage {
  /** The jobs, as how many of the committed changes they hold. */
  private record Jobs(long index, int changes, Bytes pieces) {}

  boolean full;

  private final SimHost host;
  private final Map<String, byte[]> values = new HashMap<>();
  private final NavigableMap<Long, byte[]> entries = new TreeMap<>();
  private final Deque<Runnable> undo = new ArrayDeque<>();
  private Jobs jobs = new Jobs(0, 0, Bytes.EMPTY);
  private Jobs syncedJobs = jobs;
  private byte[] outgoing;
  private ByteArrayOutputStream incoming;

  SimDisk(SimHost host) {
    this.host = host;
  }

  int changes() {
    return jobs.changes;
  }

  int logEntries() {
    return entries.size();
  }

  boolean isEmpty() {
    return values.isEmpty();
  }

  void close() {
    while (!undo.isEmpty()) {
      undo.pop().run();
    }
    jobs = host.simulation.random.nextBoolean() ? syncedJobs : jobs;
  }

  void erase() {
    close();
    values.clear();
    entries.clear();
    jobs = new Jobs(0, 0, Bytes.EMPTY);
    syncedJobs = jobs;
  }

  private void requireRoom() throws IOException {
    if (full) {
      throw new IOException("the disk is full");
    }
  }

  private <K> void set(Map<K, byte[]> table, K key, byte[] value) throws IOException {
    requireRoom();
    byte[] old = table.get(key);
    undo.push(() -> table.compute(key, (same, unused) -> old));
    table.compute(key, (same, unused) -> value);
  }

  @Override
  public Optional<byte[]> get(String name) {
    return Optional.ofNullable(values.get(name));
  }

  @Override
  public void put(String name, byte[] value) throws IOException {
    set(values, name, value);
  }

  @Override
  public Optional<byte[]> entry(long index) {
    return Optional.ofNullable(entries.get(index));
  }

  @Override
  public List<byte[]> entries() {
    return List.copyOf(entries.values());
  }

  @Override
  public void append(long index, byte[] entry) throws IOException {
    host.simulation.check(!entries.containsKey(index), "an entry is written once");
    set(entries, index, entry);
  }

  @Override
  public void remove(long firstIndex, long lastIndex) throws IOException {
    for (long index : List.copyOf(entries.subMap(firstIndex, true, lastIndex, true).keySet())) {
      set(entries, index, null);
    }
  }

  @Override
  public void sync() throws IOException {
    requireRoom();
    undo.clear();
  }

  @Override
  public void sync(long index) throws IOException {
    requireRoom();
    jobs = new Jobs(Math.max(index, jobs.index), jobs.changes, jobs.pieces);
    syncedJobs = jobs;
  }

  @Override
  public long appliedIndex() {
    return jobs.index;
  }

  @Override
  public void addPiece(long index, boolean isFirst, byte[] piece) throws IOException {
    requireRoom();
    jobs =
        new Jobs(
            index,
            jobs.changes,
            new Bytes((isFirst ? "" : jobs.pieces.latin1()) + Bytes.of(piece).latin1()));
  }

  @Override
  public byte[] pieces() {
    return jobs.pieces.toArray();
  }

  @Override
  public void apply(long index, byte[] change) throws IOException {
    requireRoom();
    if (change.length > 0) {
      host.simulation.queue.apply(host.simulation, jobs.changes, change);
    }
    jobs = new Jobs(index, jobs.changes + (change.length > 0 ? 1 : 0), Bytes.EMPTY);
  }

  @Override
  public void makeCopy(Consumer<Optional<Copy>> done) {
    byte[] padding = new byte[host.simulation.random.nextInt(300_000)];
    byte[] made =
        Message.toBytes(
            out ->
                out.u64(jobs.index).u32(jobs.changes).bytes(jobs.pieces).bytes(Bytes.of(padding)));
    Copy copy = new Copy(jobs.index, made.length);
    host.replica.schedule(
        20,
        () -> {
          outgoing = made;
          done.accept(Optional.of(copy).filter(unused -> !full));
        });
  }

  @Override
  public byte[] readCopy(long offset, int maxBytes) {
    return Arrays.copyOfRange(
        outgoing, (int) offset, (int) Math.min(outgoing.length, offset + maxBytes));
  }

  @Override
  public void deleteCopy() {
    outgoing = null;
  }

  @Override
  public void receiveCopy(long offset, byte[] piece) throws IOException {
    requireRoom();
    incoming = offset == 0 ? new ByteArrayOutputStream() : incoming;
    incoming.writeBytes(piece);
  }

  @Override
  public void installCopy() throws IOException {
    jobs =
        Decoder.decode(
            incoming.toByteArray(),
            in -> {
              Jobs copied = new Jobs(in.u64(), in.u32(), in.bytes());
              var unused = in.bytes();
              return copied;
            });
    sync(jobs.index);
    host.simulation.queue.copiesInstalled++;
  }
}
