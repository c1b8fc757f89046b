package org.jobd.daemon.peer;

import java.util.Optional;
import org.jobd.daemon.core.protocol.QueueTerm;
import org.jobd.daemon.core.protocol.RunStart;
import org.jobd.daemon.core.protocol.ToExecutor;
import org.jobd.daemon.core.protocol.ToSubmitter;
import org.jobd.daemon.model.RunId;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.Limits;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.ResourceCodec;
import org.jobd.jsh.wire.ToJob;

/** Encodes and decodes the messages about detached runs. */
final class RunCodec {
  private RunCodec() {}

  static void write(Encoder out, ToExecutor.AboutRuns message) {
    if (message instanceof ToExecutor.CancelRun cancel) {
      write(out.u8(11), cancel.term(), cancel.run()).flag(cancel.evict());
    } else if (message instanceof ToExecutor.ForgetRun forget) {
      write(out.u8(12), forget.term(), forget.run());
    } else if (message instanceof ToExecutor.SignalRun signal) {
      ResourceCodec.write(write(out.u8(16), signal.term(), signal.run()), signal.signal());
    } else {
      write(out.u8(10), message.term());
    }
  }

  static ToExecutor.AboutRuns toExecutor(int type, Decoder in) {
    return switch (type) {
      case 10 -> new ToExecutor.ListRuns(term(in));
      case 11 -> new ToExecutor.CancelRun(term(in), run(in), in.flag());
      case 12 -> new ToExecutor.ForgetRun(term(in), run(in));
      case 16 -> new ToExecutor.SignalRun(term(in), run(in), ResourceCodec.signal(in));
      default -> throw Decoder.unknownType(type);
    };
  }

  static void write(Encoder out, ToSubmitter.AboutRuns message) {
    if (message instanceof ToSubmitter.RunList list) {
      write(out.u8(8), list.term()).u64(list.epoch()).list(list.runs(), RunCodec::write);
    } else if (message instanceof ToSubmitter.RunCancelled cancelled) {
      write(out.u8(12), cancelled.term(), cancelled.run())
          .choice(cancelled.scope())
          .text(cancelled.reason());
    } else {
      ToSubmitter.RunEnded ended = (ToSubmitter.RunEnded) message;
      ended.lastMessage().encode(write(out.u8(9), ended.term(), ended.run()));
    }
  }

  static ToSubmitter.AboutRuns toSubmitter(int type, Decoder in) {
    return switch (type) {
      case 8 ->
          new ToSubmitter.RunList(
              term(in), in.i64(), in.list(Limits.MAX_FRAME_BYTES, RunCodec::run));
      case 9 -> new ToSubmitter.RunEnded(term(in), run(in), FromJob.decode(in));
      case 12 ->
          new ToSubmitter.RunCancelled(
              term(in), run(in), in.choice(ToSubmitter.RunCancelled.Scope.values()), in.text());
      default -> throw Decoder.unknownType(type);
    };
  }

  static void write(Encoder out, RunStart start) {
    write(out, start.term(), start.run())
        .optional(start.name(), (to, name) -> to.text(name.job()).text(name.label()));
    new ToJob.Detach(
            new ToJob.Start(start.launch().launch()), Bytes.EMPTY, start.launch().options())
        .encode(out);
  }

  static RunStart start(Decoder in) {
    Optional<QueueTerm> term = term(in);
    RunId run = run(in);
    Optional<RunStart.TaskName> name =
        in.optional(from -> new RunStart.TaskName(from.text(), from.text()));
    if (!(ToJob.decode(in) instanceof ToJob.Detach detach)) {
      throw new MalformedFrameException("a detached run has no command");
    }
    return new RunStart(
        term, run, name, new BatchCommand.TaskLaunch(detach.start().launch(), detach.options()));
  }

  private static Encoder write(Encoder out, Optional<QueueTerm> term, RunId run) {
    return write(write(out, term), run);
  }

  private static Encoder write(Encoder out, Optional<QueueTerm> term) {
    return out.optional(term, (to, led) -> to.u64(led.queue()).u32(led.term()));
  }

  private static Optional<QueueTerm> term(Decoder in) {
    return in.optional(from -> new QueueTerm(from.i64(), from.u32()));
  }

  private static Encoder write(Encoder out, RunId run) {
    return out.u64(run.job()).u32(run.ordinal()).u32(run.attempt());
  }

  private static RunId run(Decoder in) {
    return new RunId(in.u64(), in.u32(), in.u32());
  }
}
