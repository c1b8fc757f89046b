package org.jobd.jsh.wire;

import java.nio.ByteBuffer;
import java.util.List;
import org.jobd.jsh.job.ViewChanges;
import org.jobd.jsh.process.FileStamp;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.text.Bytes;

/**
 * A message from a daemon to a launcher. {@link Write} and {@link Exit} keep their layout in every
 * version, so that a daemon can always report a version mismatch.
 */
public sealed interface ToLauncher extends Message {
  /** Write to stdout (1), stderr (2) or the file that was opened (3). */
  record Write(int fd, ByteBuffer data) implements ToLauncher {
    public static final int FILE = 3;

    @Override
    public void encode(Encoder out) {
      out.u8(1).u8(fd).rest(data);
    }
  }

  /**
   * Sets the words with which to say hello to the next daemon, should this one go away. The output
   * that they account for is in the same frame, so a crash cannot deliver one without the other.
   *
   * @param patienceMillis how long to wait for the next daemon; 0 for not at all
   * @param keptBytes how much of the earlier words comes before these, counting a NUL after each.
   *     Leaving out the last NUL makes that word longer.
   */
  record Resume(int patienceMillis, int keptBytes, List<Bytes> words, Write output)
      implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(23)
          .u32(patienceMillis)
          .u32(keptBytes)
          .words(words)
          .u8(output.fd())
          .rest(output.data());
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
   * Replace the launcher's process with this program.
   *
   * @param directory where to run the program; empty for the working directory
   */
  record Exec(Program program, Bytes directory, boolean noStdin) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      FieldCodec.write(out.u8(4), program);
      out.bytes(directory).flag(noStdin);
    }
  }

  /**
   * Send one piece of stdin as soon as there is any. A peek does not consume the data.
   *
   * @param offset for a peek, where the piece starts, counted from where stdin began
   */
  record Read(boolean peek, long offset) implements ToLauncher {
    public Read(boolean peek) {
      this(peek, 0);
    }

    @Override
    public void encode(Encoder out) {
      out.u8(5).flag(peek).u64(offset);
    }
  }

  /** Position stdin this many bytes past where it began. Only a regular file can seek backwards. */
  record SeekInput(long totalBytes) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(6).u64(totalBytes);
    }
  }

  /**
   * The signal has been passed on to the job. If the daemon does not answer, the launcher soon dies
   * by the signal itself.
   */
  record SignalAck() implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(7);
    }
  }

  /** Catch and report USR1 and USR2 too, which otherwise end the launcher. */
  record CatchUserSignals() implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(22);
    }
  }

  /** Put the terminal in raw mode, or restore it. */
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

  /**
   * Create a token, an empty file that tests whether a directory is shared. The directory's mtime
   * is preserved.
   */
  record PlaceToken(Bytes directory, String name) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(10).bytes(directory).text(name);
    }
  }

  /** Remove the token. The launcher also removes it when it ends. */
  record RemoveToken() implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(11);
    }
  }

  /** If a signal interrupts the job, keep this half-written make target from looking up to date. */
  record GuardTarget(Bytes target) implements ToLauncher {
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

  /** Run this program as a child, and pass signals to it. */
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

  /** Report what is at a path and, if it is a regular file, send part of its content. */
  record Fetch(Bytes path, long offset, int maxBytes) implements ToLauncher {
    public static final int MAX_BYTES = 60 << 10;

    @Override
    public void encode(Encoder out) {
      out.u8(16).bytes(path).u64(offset).u32(maxBytes);
    }
  }

  /** If the files still match their stamps, run this program as a child and keep its output. */
  record Capture(Program program, List<FileStamp> expectedStamps) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      FieldCodec.write(out.u8(17), program);
      FieldCodec.write(out, expectedStamps);
    }
  }

  /** Create a temporary file as stream 3. {@link CommitFiles} renames it to this path. */
  record OpenTemporary(Bytes path, int mode, boolean makeParents) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(18).bytes(path).u32(mode).flag(makeParents);
    }
  }

  /**
   * Rename all temporary files into place, or remove them. The launcher removes any that are left
   * when it ends.
   */
  record CommitFiles(boolean keep) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      out.u8(19).flag(keep);
    }
  }

  /** Answer a view's question about the caller's files, or stage a piece of a file for it. */
  record ViewQuery(ByteBuffer data) implements ToLauncher {
    /** Returns the query that removes all staged files. */
    public static ViewQuery discard() {
      return new ViewQuery(ByteBuffer.wrap(new byte[] {5}));
    }

    @Override
    public void encode(Encoder out) {
      out.u8(20).rest(data);
    }
  }

  /** If every file that the job read is unchanged, make all of its changes. */
  record CommitView(ViewChanges changes) implements ToLauncher {
    @Override
    public void encode(Encoder out) {
      ViewCodec.write(out.u8(21), changes);
    }
  }

  static ToLauncher decode(Decoder in) {
    int type = in.u8();
    return switch (type) {
      case 1 -> new Write(in.u8(), in.rest());
      case 2 -> new Exit(in.u8());
      case 3 -> new Die(in.u8());
      case 4 -> new Exec(FieldCodec.program(in), in.bytes(), in.flag());
      case 5 -> new Read(in.flag(), in.u64());
      case 6 -> new SeekInput(in.u64());
      case 7 -> new SignalAck();
      case 8 -> new Raw(in.flag());
      case 9 -> new Inspect(in.bytes());
      case 10 -> new PlaceToken(in.bytes(), in.text());
      case 11 -> new RemoveToken();
      case 12 -> new GuardTarget(in.bytes());
      case 13 -> new Revalidate(in.words());
      case 14 -> new Spawn(FieldCodec.program(in));
      case 15 -> new Open(in.bytes());
      case 16 -> new Fetch(in.bytes(), in.u64(), in.u32());
      case 17 -> new Capture(FieldCodec.program(in), FieldCodec.stamps(in));
      case 18 -> new OpenTemporary(in.bytes(), in.u32(), in.flag());
      case 19 -> new CommitFiles(in.flag());
      case 20 -> new ViewQuery(in.rest());
      case 21 -> new CommitView(ViewCodec.changes(in));
      case 22 -> new CatchUserSignals();
      case 23 -> new Resume(in.u32(), in.u32(), in.words(), new Write(in.u8(), in.rest()));
      default -> throw Decoder.unknownType(type);
    };
  }
}
