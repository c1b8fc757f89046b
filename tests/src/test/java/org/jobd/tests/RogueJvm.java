package org.jobd.tests;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.FrameReader;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.ToJob;

/**
 * Stands in for the daemon under jobd-spawn, asks for one job as any user, and prints the answer.
 */
final class RogueJvm {
  private RogueJvm() {}

  public static void main(String[] args) throws IOException {
    ServerSocketChannel listener = (ServerSocketChannel) System.inheritedChannel();
    SocketChannel control = listener.accept();
    control.write(ByteBuffer.allocate(1));
    SocketChannel supervisor = listener.accept();
    Launch.StreamKind none = Launch.StreamKind.DEV_NULL;
    Program program = new Program(Bytes.list("/bin/true"), Environment.EMPTY, Bytes.EMPTY);
    Launch launch =
        new Launch(
            program,
            0,
            0,
            new Launch.Streams(none, none, none, TerminalSize.NONE),
            Launch.Location.of(Bytes.of("/")));
    supervisor.write(
        new ToJob.Start(Long.MAX_VALUE, 0, false, 0, args[0], ToJob.MemoryLimit.NONE, launch)
            .toFrame());

    FrameReader frames = new FrameReader();
    for (ByteBuffer input = ByteBuffer.allocate(1); supervisor.read(input.clear()) > 0; ) {
      byte[] frame = frames.next(input.flip());
      FromJob message =
          frame == null ? new FromJob.Ready() : Decoder.decode(frame, FromJob::decode);
      if (message.isLast()) {
        System.out.println(message instanceof FromJob.NotStarted refusal ? refusal.cause() : "ran");
        return;
      }
    }
  }
}
