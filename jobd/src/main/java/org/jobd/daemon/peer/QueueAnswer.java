package org.jobd.daemon.peer;

import org.jobd.jsh.query.Reply;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;
import org.jobd.jsh.wire.Message;
import org.jobd.jsh.wire.QueryCodec;

/** The answer to a {@link QueueCall}. */
public sealed interface QueueAnswer extends Message {
  record Replied(Reply reply) implements QueueAnswer {
    @Override
    public void encode(Encoder out) {
      QueryCodec.write(out.u8(0), reply);
    }
  }

  record Reserved(long number) implements QueueAnswer {
    @Override
    public void encode(Encoder out) {
      out.u8(1).u64(number);
    }
  }

  /** The queue does not have the job that a query names, though the host in its id may. */
  record NoSuchJob() implements QueueAnswer {
    @Override
    public void encode(Encoder out) {
      out.u8(2);
    }
  }

  /** Another host's job has the number, because a leader has died with its reservations. */
  record NumberTaken() implements QueueAnswer {
    @Override
    public void encode(Encoder out) {
      out.u8(3);
    }
  }

  /** The call is to be made again, perhaps to another leader. */
  record TryAgain(String reason, boolean mayHaveActed) implements QueueAnswer {
    @Override
    public void encode(Encoder out) {
      out.u8(4).text(reason).flag(mayHaveActed);
    }
  }

  static QueueAnswer decode(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 0 -> new Replied(QueryCodec.reply(in));
      case 1 -> new Reserved(in.u64());
      case 2 -> new NoSuchJob();
      case 3 -> new NumberTaken();
      case 4 -> new TryAgain(in.text(), in.flag());
      default -> throw Decoder.unknownType(type);
    };
  }
}
