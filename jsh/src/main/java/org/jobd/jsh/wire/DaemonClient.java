package org.jobd.jsh.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.text.Bytes;

/** A Java client that stands in for the launcher, for commands that only print and exit. */
public final class DaemonClient {
  /** What a command printed, and its exit status. */
  public record CommandResult(int status, String out, String err) {}

  private DaemonClient() {}

  /** Returns whether anything listens on the socket. */
  public static boolean isListening(Path socket) {
    try {
      SocketChannel.open(UnixDomainSocketAddress.of(socket)).close();
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  /** Runs a command, whose first word is the program's name, and waits for its end. */
  public static CommandResult call(Path socket, String... argv) throws IOException {
    try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
      channel.write(new FromLauncher.Hello(invocation(argv)).toFrame());
      List<ByteArrayOutputStream> streams =
          List.of(new ByteArrayOutputStream(), new ByteArrayOutputStream());
      FrameReader frames = new FrameReader();
      ByteBuffer input = ByteBuffer.allocate(Limits.CHUNK_BYTES);
      while (channel.read(input.clear()) >= 0) {
        input.flip();
        for (byte[] frame; (frame = frames.next(input)) != null; ) {
          ToLauncher message = Decoder.decode(frame, ToLauncher::decode);
          if (message instanceof ToLauncher.Resume resume) {
            message = resume.output();
          }
          if (message instanceof ToLauncher.Write write) {
            byte[] data = new byte[write.data().remaining()];
            write.data().get(data);
            streams.get(write.fd() - 1).writeBytes(data);
          } else if (message instanceof ToLauncher.Exit exit) {
            return new CommandResult(
                exit.status(), streams.get(0).toString(UTF_8), streams.get(1).toString(UTF_8));
          }
        }
      }
      throw new EOFException("the daemon ended without an answer");
    }
  }

  private static Invocation invocation(String[] argv) {
    Invocation.FileKind pipe = Invocation.FileKind.PIPE;
    Invocation.Stdio stdio =
        new Invocation.Stdio(
            Invocation.FileKind.DEV_NULL, pipe, pipe, false, false, TerminalSize.NONE);
    return new Invocation(
        Bytes.list(argv),
        Environment.EMPTY,
        new Directory(Bytes.EMPTY, Directory.Identity.NONE),
        0,
        0,
        stdio,
        Bytes.EMPTY,
        Map.of());
  }
}
