package org.jobd.daemon.peer;

import org.jobd.jsh.job.Submission;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;
import org.jobd.jsh.wire.Message;
import org.jobd.jsh.wire.QueryCodec;
import org.jobd.jsh.wire.SubmissionCodec;

/**
 * A request to the leader of the controllers. Any but a SIGNAL or REQUEUE query may be sent twice.
 */
public sealed interface QueueCall extends Message {
  /** Any query but RETRY. */
  record Ask(Query query) implements QueueCall {
    @Override
    public void encode(Encoder out) {
      QueryCodec.write(out.u8(0), query);
    }
  }

  /** Asks for a job number that the queue has not used, and that is not below this one. */
  record Reserve(long lowest) implements QueueCall {
    @Override
    public void encode(Encoder out) {
      out.u8(1).u64(lowest);
    }
  }

  /** Makes a job, whose id is this number at the sending host. */
  record Submit(long number, Submission submission) implements QueueCall {
    @Override
    public void encode(Encoder out) {
      SubmissionCodec.write(out.u8(2).u64(number), submission);
    }
  }

  /** As {@link Submit}, for a RETRY query. */
  record Retry(long number, Query query) implements QueueCall {
    @Override
    public void encode(Encoder out) {
      QueryCodec.write(out.u8(3).u64(number), query);
    }
  }

  static QueueCall decode(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 0 -> new Ask(QueryCodec.query(in));
      case 1 -> new Reserve(in.u64());
      case 2 -> new Submit(in.u64(), SubmissionCodec.submission(in));
      case 3 -> new Retry(in.u64(), QueryCodec.query(in));
      default -> throw Decoder.unknownType(type);
    };
  }
}
