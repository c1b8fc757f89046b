package org.jobd.daemon.core.replica;

import static org.jobd.daemon.core.replica.LogCodec.MODELS;

import io.microraft.RaftEndpoint;
import io.microraft.model.log.SnapshotChunk;
import io.microraft.model.message.AppendEntriesFailureResponse;
import io.microraft.model.message.AppendEntriesRequest;
import io.microraft.model.message.AppendEntriesSuccessResponse;
import io.microraft.model.message.InstallSnapshotRequest;
import io.microraft.model.message.InstallSnapshotResponse;
import io.microraft.model.message.PreVoteRequest;
import io.microraft.model.message.PreVoteResponse;
import io.microraft.model.message.RaftMessage;
import io.microraft.model.message.VoteRequest;
import io.microraft.model.message.VoteResponse;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;

/**
 * Encodes and decodes MicroRaft's messages. Its own way is Java serialization, which must not be
 * fed from a network. Leadership is never handed over, so the message for that has no layout.
 */
final class RaftCodec {
  private static final int MAX_ENTRIES = 1000;

  private RaftCodec() {}

  static void write(Encoder out, RaftMessage message) {
    out.u32(message.getTerm());
    if (message instanceof AppendEntriesRequest append) {
      out.u8(0)
          .u64(append.getPreviousLogIndex())
          .u32(append.getPreviousLogTerm())
          .u64(append.getCommitIndex())
          .list(append.getLogEntries(), LogCodec::write)
          .u64(append.getQuerySequenceNumber())
          .u64(append.getFlowControlSequenceNumber());
    } else if (message instanceof AppendEntriesSuccessResponse success) {
      out.u8(1)
          .u64(success.getLastLogIndex())
          .u64(success.getQuerySequenceNumber())
          .u64(success.getFlowControlSequenceNumber());
    } else if (message instanceof AppendEntriesFailureResponse failure) {
      out.u8(2)
          .u64(failure.getExpectedNextIndex())
          .u64(failure.getQuerySequenceNumber())
          .u64(failure.getFlowControlSequenceNumber());
    } else if (message instanceof PreVoteRequest request) {
      out.u8(3).u64(request.getLastLogIndex()).u32(request.getLastLogTerm());
    } else if (message instanceof PreVoteResponse response) {
      out.u8(4).flag(response.isGranted());
    } else if (message instanceof VoteRequest request) {
      out.u8(5)
          .u64(request.getLastLogIndex())
          .u32(request.getLastLogTerm())
          .flag(request.isSticky());
    } else if (message instanceof VoteResponse response) {
      out.u8(6).flag(response.isGranted());
    } else if (message instanceof InstallSnapshotRequest request) {
      LogCodec.writeSnapshot(
              out.u8(7),
              request.getSnapshotIndex(),
              request.getSnapshotTerm(),
              request.getGroupMembersView())
          .flag(request.getSnapshotChunk() != null)
          .flag(request.isSenderLeader());
      LogCodec.write(out, request.getSnapshottedMembers())
          .u64(request.getQuerySequenceNumber())
          .u64(request.getFlowControlSequenceNumber());
    } else {
      InstallSnapshotResponse response = (InstallSnapshotResponse) message;
      out.u8(8)
          .u64(response.getSnapshotIndex())
          .u64(response.getQuerySequenceNumber())
          .u64(response.getFlowControlSequenceNumber());
    }
  }

  static RaftMessage message(Decoder in, long queue, RaftEndpoint sender) {
    int term = in.u32();
    int type = in.u8();
    return switch (type) {
      case 0 ->
          MODELS
              .createAppendEntriesRequestBuilder()
              .setGroupId(queue)
              .setSender(sender)
              .setTerm(term)
              .setPreviousLogIndex(in.u64())
              .setPreviousLogTerm(in.u32())
              .setCommitIndex(in.u64())
              .setLogEntries(in.list(MAX_ENTRIES, LogCodec::entry))
              .setQuerySequenceNumber(in.u64())
              .setFlowControlSequenceNumber(in.u64())
              .build();
      case 1 ->
          MODELS
              .createAppendEntriesSuccessResponseBuilder()
              .setGroupId(queue)
              .setSender(sender)
              .setTerm(term)
              .setLastLogIndex(in.u64())
              .setQuerySequenceNumber(in.u64())
              .setFlowControlSequenceNumber(in.u64())
              .build();
      case 2 ->
          MODELS
              .createAppendEntriesFailureResponseBuilder()
              .setGroupId(queue)
              .setSender(sender)
              .setTerm(term)
              .setExpectedNextIndex(in.u64())
              .setQuerySequenceNumber(in.u64())
              .setFlowControlSequenceNumber(in.u64())
              .build();
      case 3 ->
          MODELS
              .createPreVoteRequestBuilder()
              .setGroupId(queue)
              .setSender(sender)
              .setTerm(term)
              .setLastLogIndex(in.u64())
              .setLastLogTerm(in.u32())
              .build();
      case 4 ->
          MODELS
              .createPreVoteResponseBuilder()
              .setGroupId(queue)
              .setSender(sender)
              .setTerm(term)
              .setGranted(in.flag())
              .build();
      case 5 ->
          MODELS
              .createVoteRequestBuilder()
              .setGroupId(queue)
              .setSender(sender)
              .setTerm(term)
              .setLastLogIndex(in.u64())
              .setLastLogTerm(in.u32())
              .setSticky(in.flag())
              .build();
      case 6 ->
          MODELS
              .createVoteResponseBuilder()
              .setGroupId(queue)
              .setSender(sender)
              .setTerm(term)
              .setGranted(in.flag())
              .build();
      case 7 -> snapshotRequest(in).setGroupId(queue).setSender(sender).setTerm(term).build();
      case 8 ->
          MODELS
              .createInstallSnapshotResponseBuilder()
              .setGroupId(queue)
              .setSender(sender)
              .setTerm(term)
              .setSnapshotIndex(in.u64())
              .setRequestedSnapshotChunkIndex(0)
              .setQuerySequenceNumber(in.u64())
              .setFlowControlSequenceNumber(in.u64())
              .build();
      default -> throw Decoder.unknownType(type);
    };
  }

  private static InstallSnapshotRequest.InstallSnapshotRequestBuilder snapshotRequest(Decoder in) {
    SnapshotChunk snapshot = LogCodec.snapshot(in);
    return MODELS
        .createInstallSnapshotRequestBuilder()
        .setSnapshotIndex(snapshot.getIndex())
        .setSnapshotTerm(snapshot.getTerm())
        .setGroupMembersView(snapshot.getGroupMembersView())
        .setTotalSnapshotChunkCount(1)
        .setSnapshotChunk(in.flag() ? snapshot : null)
        .setSenderLeader(in.flag())
        .setSnapshottedMembers(LogCodec.endpoints(in))
        .setQuerySequenceNumber(in.u64())
        .setFlowControlSequenceNumber(in.u64());
  }
}
