package org.jobd.jsh.wire;

import java.nio.ByteBuffer;
import org.jobd.jsh.job.Environment;
import org.jobd.jsh.job.Launch;
import org.jobd.jsh.job.Program;
import org.jobd.jsh.job.Signals;

/** The layout of values that several messages carry. */
final class Fields {
  private Fields() {}

  static void write(Encoder out, Program program) {
    out.words(program.argv()).bytes(program.environment().block()).bytes(program.scriptShell());
  }

  static Program program(Decoder in) {
    return new Program(in.words(), new Environment(in.bytes()), in.bytes());
  }

  static void write(Encoder out, Launch launch) {
    write(out, launch.program());
    out.bytes(launch.directory()).u32(launch.umask()).u32(launch.ignoredSignals());
    Launch.Streams streams = launch.streams();
    out.choice(streams.stdin()).choice(streams.stdout()).choice(streams.stderr());
  }

  static Launch launch(Decoder in) {
    Launch.Plumbing[] kinds = Launch.Plumbing.values();
    return new Launch(
        program(in),
        in.bytes(),
        in.u32(),
        in.bits(),
        new Launch.Streams(in.choice(kinds), in.choice(kinds), in.choice(kinds)));
  }

  /** Takes 1 for stdout or 2 for stderr. */
  static int outputFd(Decoder in) {
    int fd = in.u8();
    if (fd != 1 && fd != 2) {
      throw new MalformedFrameException("descriptor " + fd + " is neither stdout nor stderr");
    }
    return fd;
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
}
