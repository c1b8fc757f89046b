package org.jobd.jsh.wire;

import java.nio.ByteBuffer;
import org.jobd.jsh.job.Bytes;
import org.jobd.jsh.job.Program;

/** What a daemon tells a launcher to do. The first two keep their layout in every version. */
public sealed interface ToLauncher extends Message {
  /** Write to stdout (1) or stderr (2). */
  record Write(int fd, ByteBuffer data) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(1).u8(fd).rest(data);
    }
  }

  /** Exit with this status. */
  record Exit(int status) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(2).u8(status);
    }
  }

  /** Die by this signal. */
  record Die(int signal) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(3).u8(signal);
    }
  }

  /**
   * Become this program.
   *
   * @param directory empty to stay in the present one
   */
  record Exec(Program program, Bytes directory, boolean noStdin) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      Fields.write(out.u8(4), program);
      out.bytes(directory).flag(noStdin);
    }
  }

  /** Send one piece of stdin when there is any. A peek leaves it there to be read again. */
  record Read(boolean peek) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(5).flag(peek);
    }
  }

  /** Leave stdin this far past where it stood at the start. Only a file can go back. */
  record Settle(long totalBytes) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(6).u64(totalBytes);
    }
  }

  /** The signal has been passed on. Without an answer the launcher soon dies by it. */
  record Noted() implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(7);
    }
  }

  static ToLauncher decode(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 1 -> new Write(Fields.outputFd(in), in.rest());
      case 2 -> new Exit(in.u8());
      case 3 -> new Die(in.u8());
      case 4 -> new Exec(Fields.program(in), in.bytes(), in.flag());
      case 5 -> new Read(in.flag());
      case 6 -> new Settle(in.u64());
      case 7 -> new Noted();
      default -> throw Decoder.unknownType(type);
    };
  }
}
