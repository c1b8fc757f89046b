package org.jobd.jsh.wire;

import java.nio.ByteBuffer;
import java.util.Optional;
import org.jobd.jsh.job.ViewChanges;
import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Result;

/** A message from a job's supervisor. {@link Ended} or {@link NotStarted} comes last. */
public sealed interface FromJob extends Message {
  /** A piece of stdout (1) or stderr (2). */
  record Output(int fd, ByteBuffer data) implements FromJob {
    @Override
    public void encode(Encoder out) {
      out.u8(1).u8(fd).rest(data);
    }
  }

  /**
   * The total bytes of stdin that the job has read. Once input is streaming, this counts the bytes
   * written to the job's pipe.
   */
  record InputTaken(long totalBytes) implements FromJob {
    @Override
    public void encode(Encoder out) {
      out.u8(2).u64(totalBytes);
    }
  }

  /** The job is over. */
  record Ended(Result result) implements FromJob {
    @Override
    public void encode(Encoder out) {
      out.u8(3).choice(result.ending()).u8(result.code());
      out.u64(result.inputBytes())
          .u64(result.runMillis())
          .u64(result.cpuMicros())
          .u64(result.peakMemoryBytes());
    }
  }

  /** Nothing of the job ran, so it may be tried elsewhere. */
  record NotStarted(StartFailure cause, String reason) implements FromJob {
    @Override
    public void encode(Encoder out) {
      out.u8(4).choice(cause).text(reason);
    }
  }

  /** What kept a job from starting. The order is part of the protocol. */
  enum StartFailure {
    DIRECTORY,
    RESOURCES,
    LEASE,
    USER,
    OUTPUT_FILES,
    TOOLCHAIN
  }

  /** The supervisor can take a job. The executing daemon does not forward this message. */
  record Ready() implements FromJob {
    @Override
    public void encode(Encoder out) {
      out.u8(5);
    }
  }

  /** Answers {@link ToJob.ProbeDirectory}. The error is empty if the path leads to a directory. */
  record Probed(Directory.Identity identity, boolean hasToken, Optional<String> error)
      implements FromJob {
    @Override
    public void encode(Encoder out) {
      out.u8(6).directoryIdentity(identity).flag(hasToken).error(error);
    }
  }

  /** Marks in a detached job's run record that the job may have started. It is never sent. */
  record Begun() implements FromJob {
    @Override
    public void encode(Encoder out) {
      out.u8(7);
    }
  }

  /** Acknowledges one {@link ToJob.Put}. */
  record Stored() implements FromJob {
    @Override
    public void encode(Encoder out) {
      out.u8(8);
    }
  }

  /**
   * The command has succeeded, and the {@link Output} messages that follow carry the next file to
   * send back, unless there is an error.
   */
  record FileFollows(int mode, long size, Optional<String> error) implements FromJob {
    @Override
    public void encode(Encoder out) {
      out.u8(9).u32(mode).u64(size).error(error);
    }
  }

  /** The job's view has a question for the launcher. The submitting daemon only passes it on. */
  record ViewQuery(ByteBuffer data) implements FromJob {
    /** The most queries of one job that may be without an answer. */
    public static final int MAX_UNANSWERED = 64;

    @Override
    public void encode(Encoder out) {
      out.u8(10).rest(data);
    }
  }

  /** The job cannot go on in its view, and is being killed. */
  record LeftView(ViewExit exit) implements FromJob {
    @Override
    public void encode(Encoder out) {
      out.u8(11).choice(exit.cause()).text(exit.detail());
    }
  }

  /** The job's new files have been staged, and its {@link Ended} follows. */
  record ViewDone(ViewChanges changes, long movedBytes) implements FromJob {
    @Override
    public void encode(Encoder out) {
      ViewCodec.write(out.u8(12), changes);
      out.u64(movedBytes);
    }
  }

  default boolean isLast() {
    return this instanceof Ended || this instanceof NotStarted || this instanceof Probed;
  }

  static FromJob decode(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 1 -> new Output(FieldCodec.outputFd(in), FieldCodec.chunk(in));
      case 2 -> new InputTaken(in.u64());
      case 3 ->
          new Ended(
              new Result(
                  in.choice(Result.Ending.values()),
                  in.u8(),
                  in.u64(),
                  in.u64(),
                  in.u64(),
                  in.u64()));
      case 4 -> new NotStarted(in.choice(StartFailure.values()), in.text());
      case 5 -> new Ready();
      case 6 -> new Probed(in.directoryIdentity(), in.flag(), in.error());
      case 7 -> new Begun();
      case 8 -> new Stored();
      case 9 -> new FileFollows(in.u32(), in.u64(), in.error());
      case 10 -> new ViewQuery(FieldCodec.chunk(in));
      case 11 -> new LeftView(new ViewExit(in.choice(ViewExit.Cause.values()), in.text()));
      case 12 -> new ViewDone(ViewCodec.changes(in), in.u64());
      default -> throw Decoder.unknownType(type);
    };
  }
}
