package org.jobd.jsh.wire;

import java.nio.ByteBuffer;
import java.util.List;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.FileStamp;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.Signals;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;

/** Encodes and decodes the values that several messages carry. */
public final class FieldCodec {
  private FieldCodec() {}

  public static void write(Encoder out, Program program) {
    out.words(program.argv()).bytes(program.environment().block()).bytes(program.scriptShell());
  }

  static Program program(Decoder in) {
    return new Program(in.words(), new Environment(in.bytes()), in.bytes());
  }

  static void write(Encoder out, Launch launch) {
    write(out, launch.program());
    Launch.Streams streams = launch.streams();
    out.u32(launch.umask()).u32(launch.ignoredSignals());
    write(
        out.choice(streams.stdin()).choice(streams.stdout()).choice(streams.stderr()),
        streams.window());
    Launch.Location location = launch.location();
    out.bytes(location.directory()).words(location.inputs());
    out.list(
        location.checks(),
        (to, check) -> to.words(List.of(check.path())).directoryIdentity(check.identity()));
  }

  static Launch launch(Decoder in) {
    Launch.StreamKind[] kinds = Launch.StreamKind.values();
    return new Launch(
        program(in),
        in.u32(),
        in.i32(),
        new Launch.Streams(in.choice(kinds), in.choice(kinds), in.choice(kinds), window(in)),
        new Launch.Location(
            in.bytes(),
            in.words(),
            in.list(
                Constraints.MAX_DIRECTORIES,
                from -> new Directory(word(from), from.directoryIdentity()))));
  }

  private static Bytes word(Decoder in) {
    List<Bytes> path = in.words();
    if (path.size() != 1) {
      throw new MalformedFrameException("a file has no path, or several");
    }
    return path.get(0);
  }

  static void write(Encoder out, Directory directory) {
    out.bytes(directory.path()).directoryIdentity(directory.identity());
  }

  static Directory directory(Decoder in) {
    return new Directory(in.path(), in.directoryIdentity());
  }

  static void write(Encoder out, TerminalSize window) {
    out.u32(window.rows()).u32(window.columns());
  }

  static TerminalSize window(Decoder in) {
    return new TerminalSize(in.u32(), in.u32());
  }

  /** Reads 1 for stdout or 2 for stderr. */
  static int outputFd(Decoder in) {
    int fd = in.u8();
    if (fd != 1 && fd != 2) {
      throw new MalformedFrameException("descriptor " + fd + " is neither stdout nor stderr");
    }
    return fd;
  }

  static int signal(Decoder in) {
    int number = in.u8();
    if (number < 1 || number > Signals.MAX) {
      throw new MalformedFrameException(number + " is not a signal");
    }
    return number;
  }

  static int forwardedSignal(Decoder in) {
    int number = in.u8();
    if (!Signals.isForwarded(number)) {
      throw new MalformedFrameException("signal " + number + " is not one that is passed on");
    }
    return number;
  }

  static ByteBuffer chunk(Decoder in) {
    ByteBuffer data = in.rest();
    if (data.remaining() > Limits.CHUNK_BYTES) {
      throw new MalformedFrameException("a piece of a stream is over 64 KiB");
    }
    return data;
  }

  static void write(Encoder out, List<FileStamp> stamps) {
    out.list(
        stamps,
        (to, stamp) ->
            to.words(List.of(stamp.path()))
                .u64(stamp.inode())
                .u64(stamp.size())
                .u64(stamp.changedNanos()));
  }

  static List<FileStamp> stamps(Decoder in) {
    return in.list(
        FileStamp.MAX_PER_MESSAGE,
        from -> new FileStamp(word(from), from.i64(), from.u64(), from.i64()));
  }

  /** Returns the path, after checking that it cannot lead out of a scratch directory. */
  static Bytes checkScratchPath(Bytes path) {
    if (!Paths.staysInside(path) || path.latin1().contains("\0")) {
      throw new MalformedFrameException("a path leads out of its scratch directory");
    }
    return path;
  }
}
