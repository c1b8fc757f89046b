package org.jobd.daemon.io;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class ConnectionTest {
  @Test
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void lastWordsAreHeardThoughAWriteFindsTheOtherEndGone(@TempDir Path folder) throws IOException {
    EventLoop loop = new EventLoop();
    StringBuilder heard = new StringBuilder();
    try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      server.bind(UnixDomainSocketAddress.of(folder.resolve("socket")));
      try (SocketChannel other = SocketChannel.open(server.getLocalAddress())) {
        other.write(UTF_8.encode("status 0"));
      }
      Connection connection = new Connection(loop, server.accept());
      connection.listen(
          new Connection.ConnectionListener() {
            @Override
            public void received(ByteBuffer data) {
              heard.append(UTF_8.decode(data));
            }

            @Override
            public void closed(String reason) {
              loop.stop();
            }
          });
      loop.soon(() -> connection.write(UTF_8.encode("more input")));
      loop.run();
    }
    assertThat(heard).hasToString("status 0");
  }
}
