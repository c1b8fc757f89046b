package org.jobd.daemon.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;

/**
 * A non-blocking buffer for the log. A separate thread writes the lines, because the log may be a
 * file on a stalled disk or a pipe that nobody reads. Lines that do not fit are counted and
 * dropped.
 */
public final class LogQueue extends OutputStream {
  private static final int MAX_BYTES = 256 << 10;
  private static final int MAX_LINE_BYTES = 16 << 10;

  private final OutputStream log;
  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private ByteArrayOutputStream waiting = new ByteArrayOutputStream();
  private long droppedLines;
  private boolean writing;

  private LogQueue(OutputStream log) {
    this.log = log;
  }

  static LogQueue to(OutputStream log) {
    LogQueue queue = new LogQueue(log);
    EventLoop.daemonThread("log", queue::writeForever).start();
    return queue;
  }

  /** Redirects System.err, where the logger writes, through a new queue. */
  public static LogQueue install() {
    LogQueue queue = to(new FileOutputStream(FileDescriptor.err));
    System.setErr(new PrintStream(queue, false, UTF_8));
    return queue;
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) {
    for (int i = 0; i < length; i++) {
      write(bytes[offset + i]);
    }
  }

  @Override
  public synchronized void write(int b) {
    if (b == '\n') {
      line.write(b);
      if (droppedLines == 0 && waiting.size() + line.size() <= MAX_BYTES) {
        waiting.writeBytes(line.toByteArray());
      } else {
        droppedLines++;
      }
      line.reset();
      notifyAll();
    } else if (line.size() < MAX_LINE_BYTES) {
      line.write(b);
    }
  }

  private void writeForever() {
    try {
      while (true) {
        byte[] lines = take();
        try {
          log.write(lines);
        } catch (IOException expected) {
          // There is nowhere to report this error, and later writes may succeed.
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized byte[] take() throws InterruptedException {
    writing = false;
    notifyAll();
    while (waiting.size() == 0) {
      wait();
    }
    if (droppedLines > 0) {
      waiting.writeBytes(
          ("jobd: "
                  + droppedLines
                  + " lines were dropped here, because the log did not take them in time; check its disk or its reader\n")
              .getBytes(UTF_8));
    }
    byte[] lines = waiting.toByteArray();
    waiting = new ByteArrayOutputStream();
    droppedLines = 0;
    writing = true;
    return lines;
  }

  /** Waits until every line is written, or until a deadline on {@link EventLoop#millis}. */
  public synchronized void awaitWritten(long deadlineMillis) {
    try {
      for (long left;
          (writing || waiting.size() > 0) && (left = deadlineMillis - EventLoop.millis()) > 0; ) {
        wait(left);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
