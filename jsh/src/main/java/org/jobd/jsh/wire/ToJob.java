package org.jobd.jsh.wire;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import org.jobd.jsh.process.DetachedOptions;
import org.jobd.jsh.process.FileStamp;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.text.Bytes;

/** What a submitter tells a job's supervisor, by way of the executing daemon. */
public sealed interface ToJob extends Message {
  /**
   * Start the job.
   *
   * @param deadlineMillis the end of its lease. The executing daemon sets it, by its own clock.
   * @param nice how far to lower its priority. The executing daemon sets this too.
   * @param wholly even processes that call setsid end with it. So does the executing daemon decide.
   * @param temporaryBytes what must be free in its folder for temporary files, by the same daemon's
   *     choice
   * @param user whom it runs as, which is also for the executing daemon to say
   */
  record Start(
      long deadlineMillis, int nice, boolean wholly, int temporaryBytes, String user, Launch launch)
      implements ToJob {
    /** As a submitter says it. */
    public Start(Launch launch) {
      this(0, 0, false, 0, "", launch);
    }

    public Start until(long millis) {
      return new Start(millis, nice, wholly, temporaryBytes, user, launch);
    }

    @Override
    public void encode(Encoder out) {
      writeFields(out.u8(1));
    }

    private void writeFields(Encoder out) {
      FieldCodec.write(
          out.u64(deadlineMillis).u8(nice).flag(wholly).u32(temporaryBytes).text(user), launch);
    }

    private static Start read(Decoder in) {
      return new Start(in.u64(), in.u8(), in.flag(), in.u32(), in.text(), FieldCodec.launch(in));
    }
  }

  /**
   * A piece of stdin; no bytes mean its end.
   *
   * @param streaming the submitter reads ahead, and no longer needs to know when the job has read
   *     every byte
   */
  record Input(boolean streaming, ByteBuffer data) implements ToJob {
    /** The most that may be sent and not yet reported as taken. */
    public static final int WINDOW_BYTES = 4 * Limits.CHUNK_BYTES;

    @Override
    public void encode(Encoder out) {
      out.u8(2).flag(streaming).rest(data);
    }
  }

  /** Send this to the job's process group. */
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

  /** This much more output may be sent. */
  record Credit(int bytes) implements ToJob {
    /** What every job starts with. */
    public static final int INITIAL_BYTES = 8 << 10;

    /** What a piece of output costs beyond its bytes, since even a tiny one takes memory. */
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

  /** The lease now ends at this time. Only the executing daemon may say so. */
  record Renew(long deadlineMillis) implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(7).u64(deadlineMillis);
    }
  }

  /** The caller's terminal has this size now. */
  record Resize(TerminalSize window) implements ToJob {
    @Override
    public void encode(Encoder out) {
      FieldCodec.write(out.u8(8), window);
    }
  }

  /** In place of a job: say what is at this path. Only the executing daemon may ask. */
  record ProbeDirectory(String user, Bytes path, String token, Action action) implements ToJob {
    /** What to do about the token there. The order is the protocol's. */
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
   * @param record the file for its result. The executing daemon sets this too.
   */
  record Detach(Start start, Bytes record, DetachedOptions options) implements ToJob {
    @Override
    public void encode(Encoder out) {
      start.writeFields(out.u8(10));
      out.bytes(record)
          .u64(options.limitMillis())
          .bytes(options.stdout())
          .bytes(options.stderr())
          .choice(options.opening())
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
   * End a detached job so that it can run again. Only the executing daemon may say so.
   *
   * @param warningMillis unless 0, its first process gets PWR this long before the job gets TERM
   */
  record Evict(int warningMillis) implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(12).u32(warningMillis);
    }
  }

  /** Give all the job's processes the lowest priority. */
  record Lower() implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(13);
    }
  }

  /** Make a scratch directory for the job that is to come. Only the executing daemon may say so. */
  record Stage(String user, int umask) implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(14).text(user).u32(umask);
    }
  }

  /** Add a piece to a file there. The executing daemon inflates it, if need be. */
  record Put(Bytes path, boolean executable, boolean deflated, ByteBuffer data) implements ToJob {
    @Override
    public void encode(Encoder out) {
      out.u8(15).bytes(path).flag(executable).flag(deflated).rest(data);
    }

    /** Returns this very piece unless it shrinks by a quarter. */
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
   * All files are there.
   *
   * @param gets the files to send back if the job succeeds
   * @param expected the job starts only if these hold
   */
  record Go(List<Bytes> gets, List<FileStamp> expected) implements ToJob {
    @Override
    public void encode(Encoder out) {
      FieldCodec.write(out.u8(16).words(gets), expected);
    }
  }

  static ToJob decode(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 1 -> Start.read(in);
      case 2 -> new Input(in.flag(), FieldCodec.chunk(in));
      case 3 -> new Signal(FieldCodec.forwardedSignal(in));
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
                  in.choice(DetachedOptions.Opening.values()),
                  in.bytes(),
                  in.rest()));
      case 11 -> new Terminate();
      case 12 -> new Evict(in.u32());
      case 13 -> new Lower();
      case 14 -> new Stage(in.text(), in.u32());
      case 15 -> new Put(FieldCodec.inside(in.path()), in.flag(), in.flag(), FieldCodec.chunk(in));
      case 16 ->
          new Go(in.words().stream().map(FieldCodec::inside).toList(), FieldCodec.stamps(in));
      default -> throw Decoder.unknownType(type);
    };
  }
}
