package org.jobd.daemon.core.replica;

import io.microraft.MembershipChangeMode;
import io.microraft.RaftEndpoint;
import io.microraft.model.RaftModelFactory;
import io.microraft.model.groupop.UpdateRaftGroupMembersOp;
import io.microraft.model.impl.DefaultRaftModelFactory;
import io.microraft.model.log.LogEntry;
import io.microraft.model.log.RaftGroupMembersView;
import io.microraft.model.log.SnapshotChunk;
import java.util.Collection;
import java.util.List;
import org.jobd.daemon.core.protocol.ReplicaCodec;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;

/**
 * Encodes and decodes log entries and snapshots. They are stored, so their layout must not change.
 */
final class LogCodec {
  static final RaftModelFactory MODELS = new DefaultRaftModelFactory();

  /** A snapshot's one chunk holds nothing, since the queue's own storage is the snapshot. */
  static final Object EMPTY_CHUNK = "";

  private static final List<MembershipChangeMode> MODES =
      List.of(
          MembershipChangeMode.ADD_LEARNER,
          MembershipChangeMode.ADD_OR_PROMOTE_TO_FOLLOWER,
          MembershipChangeMode.REMOVE_MEMBER);

  private LogCodec() {}

  static void write(Encoder out, LogEntry entry) {
    out.u64(entry.getIndex()).u32(entry.getTerm());
    if (entry.getOperation() instanceof Operation.NewTerm newTerm) {
      out.u8(0).u32(newTerm.term());
    } else if (entry.getOperation() instanceof Operation.Piece piece) {
      out.u8(1).flag(piece.isFirst()).flag(piece.isLast()).bytes(piece.data());
    } else if (entry.getOperation() instanceof Operation.Filler) {
      out.u8(3);
    } else {
      UpdateRaftGroupMembersOp update = (UpdateRaftGroupMembersOp) entry.getOperation();
      write(write(out.u8(2), update.getMembers()), update.getVotingMembers());
      write(out, update.getEndpoint()).u8(MODES.indexOf(update.getMode()));
    }
  }

  static LogEntry entry(Decoder in) {
    return MODELS
        .createLogEntryBuilder()
        .setIndex(in.u64())
        .setTerm(in.u32())
        .setOperation(operation(in))
        .build();
  }

  private static Object operation(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 0 -> new Operation.NewTerm(in.u32());
      case 1 -> new Operation.Piece(in.flag(), in.flag(), in.bytes());
      case 2 ->
          MODELS
              .createUpdateRaftGroupMembersOpBuilder()
              .setMembers(endpoints(in))
              .setVotingMembers(endpoints(in))
              .setEndpoint(endpoint(in))
              .setMode(mode(in.u8()))
              .build();
      case 3 -> new Operation.Filler();
      default -> throw Decoder.unknownType(type);
    };
  }

  private static MembershipChangeMode mode(int number) {
    if (number >= MODES.size()) {
      throw Decoder.unknownType(number);
    }
    return MODES.get(number);
  }

  static Encoder writeSnapshot(Encoder out, long index, int term, RaftGroupMembersView members) {
    out.u64(index).u32(term).u64(members.getLogIndex());
    return write(write(out, members.getMembers()), members.getVotingMembers());
  }

  static SnapshotChunk snapshot(Decoder in) {
    return MODELS
        .createSnapshotChunkBuilder()
        .setIndex(in.u64())
        .setTerm(in.u32())
        .setGroupMembersView(view(in.u64(), endpoints(in), endpoints(in)))
        .setOperation(EMPTY_CHUNK)
        .setSnapshotChunkIndex(0)
        .setSnapshotChunkCount(1)
        .build();
  }

  static RaftGroupMembersView view(
      long index, List<RaftEndpoint> members, List<RaftEndpoint> voters) {
    return MODELS
        .createRaftGroupMembersViewBuilder()
        .setLogIndex(index)
        .setMembers(members)
        .setVotingMembers(voters)
        .build();
  }

  static Encoder write(Encoder out, RaftEndpoint endpoint) {
    return ReplicaCodec.write(out, Endpoint.member(endpoint));
  }

  static RaftEndpoint endpoint(Decoder in) {
    return new Endpoint(ReplicaCodec.member(in));
  }

  static Encoder write(Encoder out, Collection<RaftEndpoint> endpoints) {
    return ReplicaCodec.write(out, Endpoint.members(endpoints));
  }

  static List<RaftEndpoint> endpoints(Decoder in) {
    return Endpoint.of(ReplicaCodec.members(in));
  }
}
