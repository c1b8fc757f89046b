package org.jobd.jsh.wire;

import java.nio.ByteBuffer;
import java.util.List;
import org.jobd.jsh.process.FileStamp;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.text.Bytes;

/** What a daemon tells a launcher to do. The first two keep their layout in every version. */
public sealed interface ToLauncher extends Message {
  /** Write to stdout (1), stderr (2) or the file that was opened (3). */
  record Write(int fd, ByteBuffer data) implements ToLauncher {
    public static final int FILE = 3;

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
      FieldCodec.write(out.u8(4), program);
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
  record SignalAck() implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(7);
    }
  }

  /** Pass every key through unchanged, or stop doing so. */
  record Raw(boolean on) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(8).flag(on);
    }
  }

  /** Describe the nearest directory that exists, from this path upwards. */
  record Inspect(Bytes path) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(9).bytes(path);
    }
  }

  /** Make an empty file, and leave the directory's time as it was. */
  record PlaceToken(Bytes directory, String name) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(10).bytes(directory).text(name);
    }
  }

  /** Remove it again. Ending does so too. */
  record RemoveToken() implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(11);
    }
  }

  /** If a signal comes, do not leave this file half written. */
  record Guard(Bytes target) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(12).bytes(target);
    }
  }

  /** Have a network file system ask its server about every component of these paths. */
  record Revalidate(List<Bytes> paths) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(13).words(paths);
    }
  }

  /** Run this as a child, and pass signals to it. */
  record Spawn(Program program) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      FieldCodec.write(out.u8(14), program);
    }
  }

  /** Create this file, to be written as stream 3. */
  record Open(Bytes path) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(15).bytes(path);
    }
  }

  /** Say what is at a path, and send up to so much of it if it is a plain file. */
  record Fetch(Bytes path, long offset, int most) implements ToLauncher {
    public static final int MOST_BYTES = 60 << 10;

    @Override
    public void encode(Encoder out) {
      out.u8(16).bytes(path).u64(offset).u32(most);
    }
  }

  /** If the stamps hold, run this as a child and keep what it prints. */
  record Capture(Program program, List<FileStamp> expected) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      FieldCodec.write(out.u8(17), program);
      FieldCodec.write(out, expected);
    }
  }

  /** Create a file that is to replace this one, to be written as stream 3. */
  record CreateFile(Bytes path, int mode, boolean makeFolders) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(18).bytes(path).u32(mode).flag(makeFolders);
    }
  }

  /** Rename all drafts into place, or remove them. Ending removes them too. */
  record CommitFiles(boolean keep) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(19).flag(keep);
    }
  }

  static ToLauncher decode(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 1 -> new Write(in.u8(), in.rest());
      case 2 -> new Exit(in.u8());
      case 3 -> new Die(in.u8());
      case 4 -> new Exec(FieldCodec.program(in), in.bytes(), in.flag());
      case 5 -> new Read(in.flag());
      case 6 -> new Settle(in.u64());
      case 7 -> new SignalAck();
      case 8 -> new Raw(in.flag());
      case 9 -> new Inspect(in.bytes());
      case 10 -> new PlaceToken(in.bytes(), in.text());
      case 11 -> new RemoveToken();
      case 12 -> new Guard(in.bytes());
      case 13 -> new Revalidate(in.words());
      case 14 -> new Spawn(FieldCodec.program(in));
      case 15 -> new Open(in.bytes());
      case 16 -> new Fetch(in.bytes(), in.u64(), in.u32());
      case 17 -> new Capture(FieldCodec.program(in), FieldCodec.stamps(in));
      case 18 -> new CreateFile(in.bytes(), in.u32(), in.flag());
      case 19 -> new CommitFiles(in.flag());
      default -> throw Decoder.unknownType(type);
    };
  }
}
