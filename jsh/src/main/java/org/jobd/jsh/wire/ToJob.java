package org.jobd.jsh.wire;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import org.jobd.jsh.job.ViewOptions;
import org.jobd.jsh.process.DetachedOptions;
import org.jobd.jsh.process.FileStamp;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.text.Bytes;

/** A message to a job's supervisor, from the submitting host or the executing daemon. */
public sealed interface ToJob extends Message {
  /**
   * Start the job. The executing daemon sets every field but the launch.
   *
   * @param deadlineMillis the end of the job's lease, by the executing host's clock
   * @param nice how far to lower the job's priority
   * @param killTree even processes that call setsid end with the job
   * @param temporaryBytes the space that must be free in the job's directory for temporary files
   * @param user the account that the job runs under
   */
  record Start(
      long deadlineMillis,
      int nice,
      boolean killTree,
      int temporaryBytes,
      String user,
      MemoryLimit memoryLimit,
      Launch launch)
      implements ToJob {
    /** Creates the message as the submitting host sends it, with only the launch set. */
    public Start(Launch launch) {
      this(0, 0, false, 0, "", MemoryLimit.NONE, launch);
    }

    public Start withDeadline(long millis) {
      return new Start(millis, nice, killTree, temporaryBytes, user, memoryLimit, launch);
    }

    @Override
    public void encode(Encoder out) {
      writeFields(out.u8(1));
    }

    private void writeFields(Encoder out) {
      out.u64(deadlineMillis).u8(nice).flag(killTree).u32(temporaryBytes).text(user);
      FieldCodec.write(out.u64(memoryLimit.bytes).bytes(memoryLimit.cgroup), launch);
    }

    private static Start read(Decoder in) {
      return new Start(
          in.u64(),
          in.u8(),
          in.flag(),
          in.u32(),
          in.text(),
          new MemoryLimit(in.u64(), in.path()),
          FieldCodec.launch(in));
    }
  }

  /**
   * The memory past which a job is ended.
   *
   * @param bytes 0 for no limit
   * @param cgroup the folder in which to make a control group for the job; empty to watch it
   *     instead
   */
  record MemoryLimit(long bytes, Bytes cgroup) {
    public static final MemoryLimit NONE = new MemoryLimit(0, Bytes.EMPTY);
  }

  /** Sends a signal to the job's first process alone. */
  record SignalFirst(int number) implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(20).u8(number);
    }
  }

  /**
   * A piece of stdin. Empty data means the end of stdin.
   *
   * @param streaming the submitting host reads ahead, and need not know when the job has read every
   *     byte
   */
  record Input(boolean streaming, ByteBuffer data) implements ToJob {
    /** The most bytes that may be sent and not yet acknowledged by {@link FromJob.InputTaken}. */
    public static final int WINDOW_BYTES = 4 * Limits.CHUNK_BYTES;

    @Override
    public void encode(Encoder out) {
      out.u8(2).flag(streaming).rest(data);
    }
  }

  /** Send this signal to the job's process group. */
  record Signal(int number) implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(3).u8(number);
    }
  }

  /** Nobody reads stdout (1) or stderr (2) any longer. */
  record CloseOutput(int fd) implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(4).u8(fd);
    }
  }

  /** Flow control: the supervisor may send this many more bytes of output. */
  record Credit(int bytes) implements ToJob {
    /** The credit that every job starts with. */
    public static final int INITIAL_BYTES = 8 << 10;

    /** The extra credit that each piece of output costs, since even a tiny piece takes memory. */
    public static final int FRAME_COST_BYTES = 256;

    @Override
    public void encode(Encoder out) {
      out.u8(5).u32(bytes);
    }
  }

  /** End the job and all its processes now. */
  record Kill() implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(6);
    }
  }

  /** Extend the lease to this time. Only the executing daemon may send this message. */
  record Renew(long deadlineMillis) implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(7).u64(deadlineMillis);
    }
  }

  /** The caller's terminal has been resized. */
  record Resize(TerminalSize window) implements ToJob {
    @Override
    public void encode(Encoder out) {
      FieldCodec.write(out.u8(8), window);
    }
  }

  /**
   * Instead of running a job, report which directory is at this path. Only the executing daemon may
   * send this message.
   */
  record ProbeDirectory(String user, Bytes path, String token, Action action) implements ToJob {
    /**
     * What to do with the token, an empty file that proves the directory shared. The order is part
     * of the protocol.
     */
    public enum Action {
      SEEK,
      PLACE,
      REMOVE
    }

    @Override
    public void encode(Encoder out) {
      out.u8(9).text(user).bytes(path).text(token).choice(action);
    }
  }

  /**
   * Start a job that outlives the daemon.
   *
   * @param record the file that receives the job's result. The executing daemon sets this field.
   */
  record Detach(Start start, Bytes record, DetachedOptions options) implements ToJob {
    @Override
    public void encode(Encoder out) {
      start.writeFields(out.u8(10));
      out.bytes(record)
          .u64(options.timeLimitMillis())
          .bytes(options.stdout())
          .bytes(options.stderr())
          .choice(options.writeMode())
          .bytes(options.hostFile())
          .rest(options.script());
    }
  }

  /** Send TERM, and KILL if that is not enough. */
  record Terminate() implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(11);
    }
  }

  /**
   * End a detached job so that it can run again later. Only the executing daemon may send this
   * message.
   *
   * @param warningMillis unless 0, the job's first process gets PWR this long before the job gets
   *     TERM
   */
  record Evict(int warningMillis) implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(12).u32(warningMillis);
    }
  }

  /** Give all the job's processes the lowest priority. */
  record LowerPriority() implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(13);
    }
  }

  /** Make a scratch directory for the next job. Only the executing daemon may send this message. */
  record Stage(String user, int umask) implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(14).text(user).u32(umask);
    }
  }

  /** Append to a file in the scratch directory. The executing daemon inflates deflated data. */
  record Put(Bytes path, boolean executable, boolean deflated, ByteBuffer data) implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(15).bytes(path).flag(executable).flag(deflated).rest(data);
    }

    /** Returns a compressed copy, or this message if compression would save less than a quarter. */
    public Put deflate() {
      Deflater zlib = new Deflater(Deflater.BEST_SPEED);
      try {
        ByteBuffer packed = ByteBuffer.allocate(data.remaining() * 3 / 4);
        zlib.setInput(data.duplicate());
        zlib.finish();
        zlib.deflate(packed);
        return zlib.finished() ? new Put(path, executable, true, packed.flip()) : this;
      } finally {
        zlib.end();
      }
    }

    public Put inflate() {
      if (!deflated) {
        return this;
      }
      Inflater zlib = new Inflater();
      try {
        ByteBuffer plain = ByteBuffer.allocate(Limits.CHUNK_BYTES);
        zlib.setInput(data.duplicate());
        zlib.inflate(plain);
        if (!zlib.finished()) {
          throw new DataFormatException();
        }
        return new Put(path, executable, false, plain.flip());
      } catch (DataFormatException e) {
        throw new MalformedFrameException("a compressed piece is damaged, or too long");
      } finally {
        zlib.end();
      }
    }
  }

  /**
   * All files are in the scratch directory, so the job may start.
   *
   * @param gets the files to send back if the job succeeds
   * @param expectedStamps the job starts only if these files are unchanged
   */
  record Go(List<Bytes> gets, List<FileStamp> expectedStamps) implements ToJob {
    @Override
    public void encode(Encoder out) {
      FieldCodec.write(out.u8(16).words(gets), expectedStamps);
    }
  }

  /** Start the job in a view. The executing daemon turns this into a {@link Start} of jobd-view. */
  record StartInView(Launch launch, ViewOptions options) implements ToJob {
    @Override
    public void encode(Encoder out) {
      FieldCodec.write(out.u8(18), launch);
      out.bytes(options.target()).flag(options.refresh()).flag(options.commitFailure());
    }
  }

  /** A piece of the launcher's answer to the oldest {@link FromJob.ViewQuery} that has none yet. */
  record ViewAnswer(boolean last, ByteBuffer data) implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(19).flag(last).rest(data);
    }
  }

  static ToJob decode(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 1 -> Start.read(in);
      case 2 -> new Input(in.flag(), FieldCodec.chunk(in));
      case 3 -> new Signal(FieldCodec.signal(in));
      case 4 -> new CloseOutput(FieldCodec.outputFd(in));
      case 5 -> new Credit(in.u32());
      case 6 -> new Kill();
      case 7 -> new Renew(in.u64());
      case 8 -> new Resize(FieldCodec.window(in));
      case 9 ->
          new ProbeDirectory(
              in.text(), in.path(), in.text(), in.choice(ProbeDirectory.Action.values()));
      case 10 ->
          new Detach(
              Start.read(in),
              in.path(),
              new DetachedOptions(
                  in.u64(),
                  in.bytes(),
                  in.bytes(),
                  in.choice(DetachedOptions.WriteMode.values()),
                  in.bytes(),
                  in.rest()));
      case 11 -> new Terminate();
      case 12 -> new Evict(in.u32());
      case 13 -> new LowerPriority();
      case 14 -> new Stage(in.text(), in.u32());
      case 15 ->
          new Put(
              FieldCodec.checkScratchPath(in.path()), in.flag(), in.flag(), FieldCodec.chunk(in));
      case 16 ->
          new Go(
              in.words().stream().map(FieldCodec::checkScratchPath).toList(),
              FieldCodec.stamps(in));
      case 18 ->
          new StartInView(FieldCodec.launch(in), new ViewOptions(in.path(), in.flag(), in.flag()));
      case 19 -> new ViewAnswer(in.flag(), FieldCodec.chunk(in));
      case 20 -> new SignalFirst(FieldCodec.signal(in));
      default -> throw Decoder.unknownType(type);
    };
  }
}
