package org.jobd.daemon.warmup;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.function.Function;
import org.jobd.daemon.io.Connection;
import org.jobd.daemon.io.EventLoop;
import org.jobd.jsh.wire.FrameReader;
import org.jobd.jsh.wire.Message;

/** Stands in for a launcher or a supervisor, by answering the frames on a connection. */
final class MadeUpProcess implements Connection.ConnectionListener {
  private final Connection connection;
  private final FrameReader frames = new FrameReader();
  private final Function<byte[], List<Message>> answers;
  private final Runnable onEnd;

  private MadeUpProcess(
      Connection connection, Function<byte[], List<Message>> answers, Runnable onEnd) {
    this.connection = connection;
    this.answers = answers;
    this.onEnd = onEnd;
  }

  static void start(
      EventLoop loop,
      SocketChannel channel,
      Message first,
      Function<byte[], List<Message>> answers,
      Runnable onEnd)
      throws IOException {
    Connection connection = new Connection(loop, channel);
    connection.listen(new MadeUpProcess(connection, answers, onEnd));
    connection.send(first, null);
  }

  @Override
  public void received(ByteBuffer data) {
    for (byte[] frame; (frame = frames.next(data)) != null; ) {
      answers.apply(frame).forEach(answer -> connection.send(answer, null));
    }
  }

  @Override
  public void closed(String reason) {
    onEnd.run();
  }
}
