package org.jobd.jsh.wire;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.Result;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.text.Bytes;

/** A message from a launcher to its daemon. */
public sealed interface FromLauncher extends Message {
  int VERSION = 2;

  /** {@code jobd stop} sends this version in every release, so that it can stop any daemon. */
  int CONTROL_VERSION = 1;

  /** The first message on a connection, which is sent only once. */
  record Hello(Invocation invocation) implements FromLauncher {
    private static final int MAX_PIPES = 256;

    @Override
    public void encode(Encoder out) {
      out.u8(1)
          .u32(versionFor(invocation.argv()))
          .words(invocation.argv())
          .bytes(invocation.environment().block());
      FieldCodec.write(out, invocation.directory());
      out.u32(invocation.umask()).u32(invocation.ignoredSignals());
      Invocation.Stdio stdio = invocation.stdio();
      out.choice(stdio.stdin()).choice(stdio.stdout()).choice(stdio.stderr());
      FieldCodec.write(out.flag(stdio.merged()).flag(stdio.captured()), stdio.window());
      out.bytes(invocation.parentName());
      invocation.pipes().forEach((fd, inode) -> out.u32(fd).u64(inode));
    }

    private static int versionFor(List<Bytes> argv) {
      return !argv.isEmpty() && argv.get(0).is("jobd") ? CONTROL_VERSION : VERSION;
    }

    private static Hello decode(Decoder in) {
      int version = in.u32();
      int before = in.remaining();
      List<Bytes> argv = version == VERSION || version == CONTROL_VERSION ? in.words() : List.of();
      if (version != versionFor(argv)) {
        throw new MalformedFrameException(
            "the launcher speaks protocol "
                + version
                + " and jobd speaks "
                + VERSION
                + "; restart jobd from the same installation");
      }
      Environment environment = new Environment(in.bytes());
      if (before - in.remaining() > Limits.MAX_REQUEST_BYTES) {
        throw new MalformedFrameException(Limits.REQUEST_TOO_LARGE);
      }
      return new Hello(
          new Invocation(
              argv,
              environment,
              FieldCodec.directory(in),
              in.u32(),
              in.i32(),
              stdio(in),
              in.bytes(),
              pipes(in)));
    }

    private static Invocation.Stdio stdio(Decoder in) {
      Invocation.FileKind[] kinds = Invocation.FileKind.values();
      return new Invocation.Stdio(
          in.choice(kinds),
          in.choice(kinds),
          in.choice(kinds),
          in.flag(),
          in.flag(),
          FieldCodec.window(in));
    }

    private static Map<Integer, Long> pipes(Decoder in) {
      Map<Integer, Long> pipes = new HashMap<>();
      while (in.hasMore() && pipes.size() < MAX_PIPES) {
        pipes.put(in.u32(), in.i64());
      }
      return pipes;
    }
  }

  /** Answers {@link ToLauncher.Read}. Empty data means the end of stdin. */
  record Input(ByteBuffer data) implements FromLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(2).rest(data);
    }
  }

  /** The launcher caught a signal. */
  record Signal(int number) implements FromLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(3).u8(number);
    }
  }

  /** The launcher can no longer write to stdout (1) or stderr (2). */
  record OutputFailed(int fd) implements FromLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(4).u8(fd);
    }
  }

  /** The terminal's size has changed. */
  record Resized(TerminalSize window) implements FromLauncher {
    @Override
    public void encode(Encoder out) {
      FieldCodec.write(out.u8(5), window);
    }
  }

  /** Answers {@link ToLauncher.Inspect}. */
  record Inspected(Directory directory) implements FromLauncher {
    @Override
    public void encode(Encoder out) {
      FieldCodec.write(out.u8(6), directory);
    }
  }

  /** Answers {@link ToLauncher.PlaceToken} and {@link ToLauncher.RemoveToken}. */
  record TokenDone(Optional<String> error) implements FromLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(7).error(error);
    }
  }

  /**
   * The child started by {@link ToLauncher.Spawn} has ended. Once the daemon hangs up, the launcher
   * ends with the same status or signal.
   */
  record ChildEnded(boolean signalled, int code) implements FromLauncher {
    public Result result() {
      return new Result(
          signalled ? Result.Ending.SIGNALLED : Result.Ending.EXITED, code, 0, 0, 0, 0);
    }

    @Override
    public void encode(Encoder out) {
      out.u8(8).flag(signalled).u8(code);
    }
  }

  /** Answers {@link ToLauncher.Fetch}. The error says why requested content could not be read. */
  record Fetched(
      Kind kind,
      boolean writable,
      boolean executable,
      long sizeBytes,
      Optional<String> error,
      ByteBuffer data)
      implements FromLauncher {
    /** What is at the path. The order is part of the protocol. */
    public enum Kind {
      MISSING,
      FILE,
      DIRECTORY,
      OTHER
    }

    @Override
    public void encode(Encoder out) {
      out.u8(9).choice(kind).flag(writable).flag(executable).u64(sizeBytes).error(error).rest(data);
    }
  }

  /**
   * Answers {@link ToLauncher.Capture}.
   *
   * @param stale a file did not match its stamp, so nothing was run
   * @param clean the program succeeded and wrote nothing to stderr
   * @param fd the launcher's descriptor that holds the program's output, if the run was clean
   */
  record Captured(boolean stale, boolean clean, int fd) implements FromLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(10).flag(stale).flag(clean).u32(fd);
    }
  }

  /** The launcher itself has failed, and will exit with 255 whatever status the daemon has sent. */
  record Failed(String reason) implements FromLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(11).text(reason);
    }
  }

  /** A piece of the answer to a {@link ToLauncher.ViewQuery}. */
  record ViewAnswer(boolean last, ByteBuffer data) implements FromLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(12).flag(last).rest(data);
    }
  }

  /**
   * Answers {@link ToLauncher.CommitView}. Nothing has changed if it is stale or has an error.
   *
   * @param stale the file at the path is no longer as the job saw it
   */
  record ViewCommitted(boolean stale, Bytes path, Optional<String> error) implements FromLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(13).flag(stale).bytes(path).error(error);
    }
  }

  static FromLauncher decode(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 1 -> Hello.decode(in);
      case 2 -> new Input(FieldCodec.chunk(in));
      case 3 -> new Signal(FieldCodec.forwardedSignal(in));
      case 4 -> new OutputFailed(FieldCodec.outputFd(in));
      case 5 -> new Resized(FieldCodec.window(in));
      case 6 -> new Inspected(FieldCodec.directory(in));
      case 7 -> new TokenDone(in.error());
      case 8 -> new ChildEnded(in.flag(), in.u8());
      case 9 ->
          new Fetched(
              in.choice(Fetched.Kind.values()),
              in.flag(),
              in.flag(),
              in.u64(),
              in.error(),
              FieldCodec.chunk(in));
      case 10 -> new Captured(in.flag(), in.flag(), in.u32());
      case 11 -> new Failed(in.text());
      case 12 -> new ViewAnswer(in.flag(), FieldCodec.chunk(in));
      case 13 -> new ViewCommitted(in.flag(), in.path(), in.error());
      default -> throw Decoder.unknownType(type);
    };
  }
}
