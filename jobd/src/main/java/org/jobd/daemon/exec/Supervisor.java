package org.jobd.daemon.exec;

import java.nio.ByteBuffer;
import org.jobd.daemon.io.Connection;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.FrameReader;
import org.jobd.jsh.wire.FromJob;
import org.jspecify.annotations.Nullable;

/** The connection to one supervisor process. */
final class Supervisor implements Connection.ConnectionListener {
  private final Connection connection;
  private final Spawner spawner;
  private final FrameReader frames = new FrameReader();
  private boolean starting = true;
  private @Nullable LocalJob job;

  private Supervisor(Connection connection, Spawner spawner) {
    this.connection = connection;
    this.spawner = spawner;
  }

  static void attach(Connection connection, Spawner spawner) {
    connection.listen(new Supervisor(connection, spawner));
  }

  void run(LocalJob next) {
    job = next;
    next.begin(connection);
  }

  void dismiss() {
    connection.close("dismissed");
  }

  @Override
  public void received(ByteBuffer data) {
    for (byte[] frame; (frame = frames.next(data)) != null; ) {
      FromJob message = Decoder.decode(frame, FromJob::decode);
      LocalJob current = job;
      if (current != null) {
        job = message.isLast() ? null : current;
        current.deliver(message);
      } else if (message instanceof FromJob.Ready) {
        boolean wasStarting = starting;
        starting = false;
        spawner.supervisorReady(this, wasStarting);
      }
    }
  }

  @Override
  public void closed(String reason) {
    spawner.supervisorClosed(this, starting);
    if (job != null) {
      job.supervisorDied();
    }
  }
}
