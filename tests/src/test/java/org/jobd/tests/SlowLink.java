package org.jobd.tests;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.locks.LockSupport;
import org.jobd.daemon.io.EventLoop;

/**
 * A relay on loopback in front of a lab's host, which passes only so many bytes a second each way.
 */
final class SlowLink implements AutoCloseable {
  private final ServerSocket server;
  private final long bytesASecond;

  /** Call it before the hosts start. */
  SlowLink(Lab lab, String host, long bytesASecond) throws IOException {
    this.bytesASecond = bytesASecond;
    this.server = new ServerSocket(Lab.freePort(), 50, InetAddress.getLoopbackAddress());
    server.setReceiveBufferSize(64 << 10);
    int port = lab.host(host).port;
    for (Lab.Host each : lab.hosts()) {
      each.trust(
          Disk.read(each.paths.hosts())
              .replace(":" + port + " ", ":" + server.getLocalPort() + " "));
    }
    EventLoop.daemonThread("relay", () -> serve(port)).start();
  }

  private void serve(int port) {
    while (!server.isClosed()) {
      try {
        relay(server.accept(), port);
      } catch (IOException expected) {
        // The relay has been closed, or the host is not up yet.
      }
    }
  }

  private void relay(Socket near, int port) throws IOException {
    try {
      Socket far = new Socket(InetAddress.getLoopbackAddress(), port);
      EventLoop.daemonThread("up", () -> copy(near, far)).start();
      EventLoop.daemonThread("down", () -> copy(far, near)).start();
    } catch (IOException e) {
      near.close();
      throw e;
    }
  }

  private void copy(Socket from, Socket to) {
    try (from;
        to) {
      to.setTcpNoDelay(true);
      byte[] piece = new byte[16 << 10];
      for (int count; (count = from.getInputStream().read(piece)) > 0; ) {
        to.getOutputStream().write(piece, 0, count);
        LockSupport.parkNanos(1_000_000_000L * count / bytesASecond);
      }
    } catch (IOException expected) {
      // One end has closed.
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
