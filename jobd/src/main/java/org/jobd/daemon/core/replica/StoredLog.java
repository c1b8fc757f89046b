package org.jobd.daemon.core.replica;

import static org.jobd.daemon.core.replica.LogCodec.MODELS;

import io.microraft.RaftEndpoint;
import io.microraft.model.log.LogEntry;
import io.microraft.model.log.RaftGroupMembersView;
import io.microraft.model.log.SnapshotChunk;
import io.microraft.model.log.SnapshotEntry;
import io.microraft.model.persistence.RaftEndpointPersistentState;
import io.microraft.model.persistence.RaftTermPersistentState;
import io.microraft.persistence.RaftStore;
import io.microraft.persistence.RestoredRaftState;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jobd.daemon.core.protocol.ReplicaCodec;
import org.jobd.daemon.core.protocol.ReplicaState;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Message;

/**
 * All that a controller must remember other than the jobs: who it is, its queue, and Raft's state.
 */
final class StoredLog implements RaftStore {
  private final LogStorage log;
  private final QueueStorage queue;

  StoredLog(ReplicaPorts.Storage storage) {
    this.log = storage.log();
    this.queue = storage.queue();
  }

  Optional<Long> incarnation() throws IOException {
    return get("incarnation", Decoder::i64);
  }

  void setIncarnation(long incarnation) throws IOException {
    putAndSync("incarnation", out -> out.u64(incarnation));
  }

  /** Returns the group as it was when this controller joined it. */
  Optional<ReplicaState.Group> joined() throws IOException {
    return get("joined", ReplicaCodec::group);
  }

  void join(ReplicaState.Group group) throws IOException {
    putAndSync("joined", out -> ReplicaCodec.write(out, group));
  }

  RestoredRaftState restore(ReplicaState.Member self, List<ReplicaState.Member> founders)
      throws IOException {
    List<RaftEndpoint> first = Endpoint.of(founders);
    return new RestoredRaftState(
        MODELS
            .createRaftEndpointPersistentStateBuilder()
            .setLocalEndpoint(new Endpoint(self))
            .setVoting(get("voting", Decoder::flag).orElse(founders.contains(self)))
            .build(),
        LogCodec.view(0, first, first),
        get("term", in -> term(in.u32(), in.optional(LogCodec::endpoint)))
            .orElse(term(0, Optional.empty())),
        get("snapshot", LogCodec::snapshot).map(StoredLog::entryOf).orElse(null),
        entries());
  }

  private List<LogEntry> entries() throws IOException {
    return log.entries().stream().map(entry -> Decoder.decode(entry, LogCodec::entry)).toList();
  }

  private static RaftTermPersistentState term(int term, Optional<RaftEndpoint> votedFor) {
    return MODELS
        .createRaftTermPersistentStateBuilder()
        .setTerm(term)
        .setVotedFor(votedFor.orElse(null))
        .build();
  }

  private static SnapshotEntry entryOf(SnapshotChunk chunk) {
    return MODELS
        .createSnapshotEntryBuilder()
        .setIndex(chunk.getIndex())
        .setTerm(chunk.getTerm())
        .setSnapshotChunks(List.of(chunk))
        .setGroupMembersView(chunk.getGroupMembersView())
        .build();
  }

  @Override
  public void persistAndFlushLocalEndpoint(RaftEndpointPersistentState state) throws IOException {
    putAndSync("voting", out -> out.flag(state.isVoting()));
  }

  @Override
  public void persistAndFlushInitialGroupMembers(RaftGroupMembersView founders) {
    // They were stored on joining.
  }

  @Override
  public void persistAndFlushTerm(RaftTermPersistentState state) throws IOException {
    putAndSync(
        "term",
        out ->
            out.u32(state.getTerm())
                .optional(Optional.ofNullable(state.getVotedFor()), LogCodec::write));
  }

  @Override
  public void persistLogEntries(List<LogEntry> entries) throws IOException {
    for (LogEntry entry : entries) {
      log.append(entry.getIndex(), Message.toBytes(out -> LogCodec.write(out, entry)));
    }
  }

  /**
   * The entries that a snapshot replaces go in the same transaction. MicroRaft removes them only
   * later, and a crash in between would leave a deposed leader's entries after the snapshot.
   */
  @Override
  public void persistSnapshotChunk(SnapshotChunk snapshot) throws IOException {
    queue.sync(snapshot.getIndex());
    boolean continuesLog =
        log.entry(snapshot.getIndex())
            .filter(entry -> Decoder.decode(entry, LogCodec::entry).getTerm() == snapshot.getTerm())
            .isPresent();
    log.remove(0, continuesLog ? snapshot.getIndex() : Long.MAX_VALUE);
    log.put(
        "snapshot",
        Message.toBytes(
            out ->
                LogCodec.writeSnapshot(
                    out, snapshot.getIndex(), snapshot.getTerm(), snapshot.getGroupMembersView())));
  }

  @Override
  public void truncateLogEntriesFrom(long index) throws IOException {
    log.remove(index, Long.MAX_VALUE);
  }

  @Override
  public void truncateLogEntriesUntil(long index) {
    // They went when the snapshot was stored.
  }

  @Override
  public void deleteSnapshotChunks(long index, int count) {
    // A snapshot has one chunk, so none is ever left incomplete.
  }

  @Override
  public void flush() throws IOException {
    log.sync();
  }

  private <T> Optional<T> get(String name, Function<Decoder, T> reader) throws IOException {
    return log.get(name).map(value -> Decoder.decode(value, reader));
  }

  private void putAndSync(String name, Message value) throws IOException {
    log.put(name, Message.toBytes(value));
    log.sync();
  }
}
