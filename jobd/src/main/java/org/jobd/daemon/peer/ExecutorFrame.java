package org.jobd.daemon.peer;

import java.util.Optional;
import org.jobd.daemon.core.protocol.ReplicaCodec;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.core.protocol.ToSubmitter.ProbeResult.Failure;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.Message;
import org.jobd.jsh.wire.QueryCodec;

/** A frame from the executing host to the submitting host. */
sealed interface ExecutorFrame extends Message
    permits LinkHello,
        ExecutorFrame.ForSubmitterCore,
        ExecutorFrame.JobEvent,
        ExecutorFrame.Answer {
  /** A message for the submitting host's core. */
  record ForSubmitterCore(ToSubmitter message) implements ExecutorFrame {
    @Override
    public void encode(Encoder out) {
      if (message instanceof ToSubmitter.TicketAnswer answer) {
        HostRecordCodec.write(
            out.u8(1).u64(answer.ticket()).choice(answer.verdict()), answer.lease());
        HostRecordCodec.write(out, answer.record());
      } else if (message instanceof ToSubmitter.OwnRecord ownRecord) {
        HostRecordCodec.write(out.u8(2), ownRecord.record());
      } else if (message instanceof ToSubmitter.Heartbeat heartbeat) {
        out.u8(3)
            .u64(heartbeat.stampMillis())
            .u64(heartbeat.wallMillis())
            .flag(heartbeat.wantsEcho());
      } else if (message instanceof ToSubmitter.ProbeResult result) {
        out.u8(7).u64(result.probeId()).directoryIdentity(result.identity());
        out.flag(result.hasToken())
            .flag(result.declared())
            .flag(result.cachesNames())
            .flag(
                result
                    .failure()
                    .filter(failure -> failure.kind() == Failure.Kind.USER_REFUSED)
                    .isPresent())
            .error(result.failure().map(Failure::message));
      } else if (message instanceof ToSubmitter.ReplicaReport report) {
        out.u8(11).optional(report.state(), ReplicaCodec::write);
      } else if (message instanceof ToSubmitter.AboutRuns aboutRuns) {
        RunCodec.write(out, aboutRuns);
      } else {
        ToSubmitter.Records records = (ToSubmitter.Records) message;
        out.u8(4).u64(records.cursor()).list(records.records(), HostRecordCodec::write);
      }
    }
  }

  /** A message from the attached job that was started with this ticket. */
  record JobEvent(long ticket, FromJob message) implements ExecutorFrame {
    @Override
    public void encode(Encoder out) {
      message.encode(out.u8(5).u64(ticket));
    }
  }

  /** Answers the request that had this id. */
  sealed interface Answer extends ExecutorFrame {
    long id();
  }

  /** Answers {@link SubmitterFrame.QueueRequest}. */
  record QueueReply(long id, QueueAnswer answer) implements Answer {
    @Override
    public void encode(Encoder out) {
      answer.encode(out.u8(13).u64(id));
    }
  }

  /** Answers {@link SubmitterFrame.TokenOrder}. */
  record TokenAnswer(long id, FromJob result) implements Answer {
    @Override
    public void encode(Encoder out) {
      result.encode(out.u8(10).u64(id));
    }
  }

  /** Answers {@link SubmitterFrame.QueryRequest} or {@link SubmitterFrame.Drain}. */
  record QueryReply(long id, Reply reply) implements Answer {
    @Override
    public void encode(Encoder out) {
      QueryCodec.write(out.u8(6).u64(id), reply);
    }
  }

  static ExecutorFrame decode(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 0 -> LinkHello.decode(in);
      case 1 ->
          new ForSubmitterCore(
              new ToSubmitter.TicketAnswer(
                  in.u64(),
                  in.choice(ToSubmitter.Verdict.values()),
                  HostRecordCodec.lease(in),
                  HostRecordCodec.hostRecord(in)));
      case 2 -> new ForSubmitterCore(new ToSubmitter.OwnRecord(HostRecordCodec.hostRecord(in)));
      case 3 -> new ForSubmitterCore(new ToSubmitter.Heartbeat(in.u64(), in.u64(), in.flag()));
      case 4 ->
          new ForSubmitterCore(
              new ToSubmitter.Records(
                  in.u64(), in.list(HostNames.MAX_HOSTS + 1, HostRecordCodec::relayed)));
      case 5 -> new JobEvent(in.u64(), FromJob.decode(in));
      case 6 -> new QueryReply(in.u64(), QueryCodec.reply(in));
      case 7 ->
          new ForSubmitterCore(
              new ToSubmitter.ProbeResult(
                  in.u64(),
                  in.directoryIdentity(),
                  in.flag(),
                  in.flag(),
                  in.flag(),
                  in.flag()
                      ? Optional.of(Failure.userRefused(in.text()))
                      : in.error().map(Failure::noDirectory)));
      case 13 -> new QueueReply(in.u64(), QueueAnswer.decode(in));
      case 8, 9, 12 -> new ForSubmitterCore(RunCodec.toSubmitter(type, in));
      case 10 -> new TokenAnswer(in.u64(), FromJob.decode(in));
      case 11 ->
          new ForSubmitterCore(new ToSubmitter.ReplicaReport(in.optional(ReplicaCodec::state)));
      default -> throw Decoder.unknownType(type);
    };
  }
}
