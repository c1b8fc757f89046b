package org.jobd.daemon.peer;

import java.nio.ByteBuffer;
import org.jobd.daemon.core.protocol.RunStart;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.Message;
import org.jobd.jsh.wire.QueryCodec;
import org.jobd.jsh.wire.ResourceCodec;
import org.jobd.jsh.wire.SubmissionCodec;
import org.jobd.jsh.wire.ToJob;

/** A frame from the submitting host to the executing host. */
sealed interface SubmitterFrame extends Message
    permits LinkHello,
        SubmitterFrame.ForExecutorCore,
        SubmitterFrame.ForJob,
        SubmitterFrame.StartDetached,
        SubmitterFrame.QueryRequest,
        SubmitterFrame.Drain,
        SubmitterFrame.TokenOrder,
        SubmitterFrame.QueueRequest,
        SubmitterFrame.ForReplica {
  /** A message for the executing host's core. */
  record ForExecutorCore(ToExecutor message) implements SubmitterFrame {
    @Override
    public void encode(Encoder out) {
      if (message instanceof ToExecutor.Ticket ticket) {
        out.u8(1)
            .u64(ticket.id())
            .text(ticket.user())
            .text(ticket.type())
            .u32(ticket.slots())
            .text(ticket.queue())
            .flag(ticket.detached());
        ResourceCodec.write(out, ticket.resources());
        out.u64(ticket.expectedMemoryBytes())
            .u64(ticket.ageMillis())
            .optional(ticket.earlyStart(), HostRecordCodec::write)
            .optional(ticket.origin(), SubmissionCodec::write);
      } else if (message instanceof ToExecutor.AcceptEviction acceptance) {
        out.u8(13).u64(acceptance.ticket());
      } else if (message instanceof ToExecutor.SpeedSample sample) {
        out.u8(15).u32((int) (sample.speed() * 1000)).u32((int) (sample.weight() * 1000));
      } else if (message instanceof ToExecutor.KeepGrant keep) {
        out.u8(14).u64(keep.ticket());
      } else if (message instanceof ToExecutor.Withdraw withdraw) {
        out.u8(2).u64(withdraw.ticket());
      } else if (message instanceof ToExecutor.Echo echo) {
        out.u8(3).u64(echo.stampMillis());
      } else if (message instanceof ToExecutor.ProbeDirectory probe) {
        out.u8(7).u64(probe.id()).text(probe.user()).bytes(probe.path()).text(probe.token());
      } else if (message instanceof ToExecutor.AboutRuns aboutRuns) {
        RunCodec.write(out, aboutRuns);
      } else {
        out.u8(4).u64(((ToExecutor.PullRecords) message).cursor());
      }
    }
  }

  /** A message for the attached job that uses this ticket. */
  record ForJob(long ticket, ToJob message) implements SubmitterFrame {
    @Override
    public void encode(Encoder out) {
      message.encode(out.u8(5).u64(ticket));
    }
  }

  /** Starts a detached run on a granted ticket. */
  record StartDetached(long ticket, RunStart start) implements SubmitterFrame {
    @Override
    public void encode(Encoder out) {
      RunCodec.write(out.u8(9).u64(ticket), start);
    }
  }

  /** Asks about the jobs that were submitted on the receiving host. */
  record QueryRequest(long id, Query query) implements SubmitterFrame {
    @Override
    public void encode(Encoder out) {
      QueryCodec.write(out.u8(6).u64(id), query);
    }
  }

  /** Asks the receiving host to take no new jobs, or to take them again. */
  record Drain(long id, boolean on) implements SubmitterFrame {
    @Override
    public void encode(Encoder out) {
      out.u8(8).u64(id).flag(on);
    }
  }

  record QueueRequest(long id, QueueCall call) implements SubmitterFrame {
    @Override
    public void encode(Encoder out) {
      call.encode(out.u8(18).u64(id));
    }
  }

  /** A message from one controller's replica to another's. An answer comes by the other's link. */
  record ForReplica(ByteBuffer message) implements SubmitterFrame {
    @Override
    public void encode(Encoder out) {
      out.u8(19).rest(message);
    }
  }

  /** Asks the receiving host to write or remove a mount probe's token. */
  record TokenOrder(long id, ToJob.ProbeDirectory order) implements SubmitterFrame {
    @Override
    public void encode(Encoder out) {
      order.encode(out.u8(17).u64(id));
    }

    private static TokenOrder decode(Decoder in) {
      long id = in.u64();
      if (!(ToJob.decode(in) instanceof ToJob.ProbeDirectory order)) {
        throw new MalformedFrameException("an order for a token names no directory");
      }
      return new TokenOrder(id, order);
    }
  }

  static SubmitterFrame decode(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 0 -> LinkHello.decode(in);
      case 1 ->
          new ForExecutorCore(
              new ToExecutor.Ticket(
                  in.u64(),
                  in.text(),
                  in.text(),
                  in.u32(),
                  in.text(),
                  in.flag(),
                  ResourceCodec.resources(in),
                  in.u64(),
                  in.u64(),
                  in.optional(HostRecordCodec::lease),
                  in.optional(SubmissionCodec::origin)));
      case 2 -> new ForExecutorCore(new ToExecutor.Withdraw(in.u64()));
      case 3 -> new ForExecutorCore(new ToExecutor.Echo(in.u64()));
      case 4 -> new ForExecutorCore(new ToExecutor.PullRecords(in.u64()));
      case 5 -> new ForJob(in.u64(), ToJob.decode(in));
      case 6 -> new QueryRequest(in.u64(), QueryCodec.query(in));
      case 7 ->
          new ForExecutorCore(
              new ToExecutor.ProbeDirectory(in.u64(), in.text(), in.path(), in.text()));
      case 8 -> new Drain(in.u64(), in.flag());
      case 9 -> new StartDetached(in.u64(), RunCodec.start(in));
      case 10, 11, 12, 16 -> new ForExecutorCore(RunCodec.toExecutor(type, in));
      case 13 -> new ForExecutorCore(new ToExecutor.AcceptEviction(in.u64()));
      case 14 -> new ForExecutorCore(new ToExecutor.KeepGrant(in.u64()));
      case 15 ->
          new ForExecutorCore(new ToExecutor.SpeedSample(in.u32() / 1000.0, in.u32() / 1000.0));
      case 17 -> TokenOrder.decode(in);
      case 18 -> new QueueRequest(in.u64(), QueueCall.decode(in));
      case 19 -> new ForReplica(in.rest());
      default -> throw Decoder.unknownType(type);
    };
  }
}
