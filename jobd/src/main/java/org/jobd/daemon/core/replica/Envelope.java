package org.jobd.daemon.core.replica;

import io.microraft.model.message.RaftMessage;
import org.jobd.daemon.core.protocol.ReplicaState;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;
import org.jobd.jsh.wire.Message;

/**
 * A message between two replicas. The sending host is that of the link. The incarnations keep a
 * host that has lost its files from being taken for its former self.
 */
record Envelope(long queue, long fromIncarnation, long toIncarnation, Body body)
    implements Message {
  sealed interface Body {}

  record Raft(RaftMessage message) implements Body {}

  /** Asks for the next piece of a copy, or else for the first of one that holds the entry. */
  record FetchCopy(long neededIndex, long copyId, long offset) implements Body {}

  record CopyPiece(long copyId, QueueStorage.Copy copy, long offset, Bytes data) implements Body {}

  @Override
  public void encode(Encoder out) {
    out.u64(queue).u64(fromIncarnation).u64(toIncarnation);
    if (body instanceof FetchCopy fetch) {
      out.u8(0).u64(fetch.neededIndex).u64(fetch.copyId).u64(fetch.offset);
    } else if (body instanceof CopyPiece piece) {
      out.u8(1)
          .u64(piece.copyId)
          .u64(piece.copy.index())
          .u64(piece.copy.sizeBytes())
          .u64(piece.offset)
          .bytes(piece.data);
    } else {
      RaftCodec.write(out.u8(2), ((Raft) body).message);
    }
  }

  static Envelope decode(String host, Decoder in) {
    long queue = in.i64();
    long from = in.i64();
    long to = in.i64();
    int type = in.u8();
    return new Envelope(
        queue,
        from,
        to,
        switch (type) {
          case 0 -> new FetchCopy(in.u64(), in.i64(), in.u64());
          case 1 ->
              new CopyPiece(
                  in.i64(), new QueueStorage.Copy(in.u64(), in.u64()), in.u64(), in.bytes());
          case 2 ->
              new Raft(
                  RaftCodec.message(in, queue, new Endpoint(new ReplicaState.Member(host, from))));
          default -> throw Decoder.unknownType(type);
        });
  }
}
