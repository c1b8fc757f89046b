package org.jobd.daemon.peer;

import org.jobd.daemon.core.ToExecutor;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;
import org.jobd.jsh.wire.Message;
import org.jobd.jsh.wire.ToJob;

/** A frame from a submitter to an executor. */
sealed interface Upstream extends Message
    permits Hello, Upstream.ForCore, Upstream.ForJob, Upstream.ListJobs, Upstream.Drain {
  /** For the executor's core. */
  record ForCore(ToExecutor message) implements Upstream {
    @Override
    public void encode(Encoder out) {
      if (message instanceof ToExecutor.Ticket ticket) {
        out.u8(1)
            .u64(ticket.id())
            .text(ticket.user())
            .text(ticket.type())
            .u32(ticket.slots())
            .u64(ticket.ageMillis());
      } else if (message instanceof ToExecutor.Withdraw withdraw) {
        out.u8(2).u64(withdraw.ticket());
      } else if (message instanceof ToExecutor.Echo echo) {
        out.u8(3).u64(echo.stampMillis());
      } else if (message instanceof ToExecutor.Look look) {
        out.u8(7).u64(look.id()).text(look.user()).bytes(look.path()).text(look.token());
      } else {
        out.u8(4).u64(((ToExecutor.Pull) message).cursor());
      }
    }
  }

  /** For the job that runs on a ticket. */
  record ForJob(long ticket, ToJob message) implements Upstream {
    @Override
    public void encode(Encoder out) {
      message.encode(out.u8(5).u64(ticket));
    }
  }

  /** Asks for the jobs that were submitted at the other end. */
  record ListJobs() implements Upstream {
    @Override
    public void encode(Encoder out) {
      out.u8(6);
    }
  }

  /** Asks it to take no new jobs, or to take them again. */
  record Drain(boolean on) implements Upstream {
    @Override
    public void encode(Encoder out) {
      out.u8(8).flag(on);
    }
  }

  static Upstream decode(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 0 -> Hello.decode(in);
      case 1 ->
          new ForCore(new ToExecutor.Ticket(in.u64(), in.text(), in.text(), in.u32(), in.u64()));
      case 2 -> new ForCore(new ToExecutor.Withdraw(in.u64()));
      case 3 -> new ForCore(new ToExecutor.Echo(in.u64()));
      case 4 -> new ForCore(new ToExecutor.Pull(in.u64()));
      case 5 -> new ForJob(in.u64(), ToJob.decode(in));
      case 6 -> new ListJobs();
      case 7 -> new ForCore(new ToExecutor.Look(in.u64(), in.text(), in.path(), in.text()));
      case 8 -> new Drain(in.flag());
      default -> throw Decoder.unknownType(type);
    };
  }
}
