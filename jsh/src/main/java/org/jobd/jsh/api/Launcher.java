package org.jobd.jsh.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.charset.CharsetEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Runs the real launcher. Only that can prove a directory, check who owns the socket, and
 * preprocess a compile.
 */
final class Launcher {
  private static final int MOST_LINE_BYTES = 16 << 10;

  /** Its status, and the last line of its stderr. */
  record Ending(int status, String lastLine) {}

  private Launcher() {}

  /** The first word is the launcher's name. */
  static ProcessBuilder builder(List<String> words, Map<String, String> environment) {
    CharsetEncoder locale =
        Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8")).newEncoder();
    if (!Stream.concat(words.stream(), environment.values().stream()).allMatch(locale::canEncode)) {
      throw new IllegalArgumentException(
          "this JVM's locale would change a word or a variable; start it with LC_ALL=C.UTF-8");
    }
    List<String> command = new ArrayList<>(words);
    command.set(0, find(words.get(0)));
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().putAll(environment);
    return builder;
  }

  private static String find(String name) {
    CodeSource jar = Launcher.class.getProtectionDomain().getCodeSource();
    if (jar == null || !jar.getLocation().getProtocol().equals("file")) {
      return name;
    }
    Path beside =
        Path.of(URI.create(jar.getLocation().toString())).resolveSibling("../bin/" + name);
    return Files.isExecutable(beside) ? beside.toString() : name;
  }

  static Ending run(ProcessBuilder builder, InputStream in, OutputStream out, OutputStream err)
      throws IOException, InterruptedException {
    Process process = builder.start();
    AtomicReference<IOException> failure = new AtomicReference<>();
    Consumer<IOException> fail =
        e -> {
          failure.compareAndSet(null, e);
          kill(process);
        };
    ByteArrayOutputStream lastLine = new ByteArrayOutputStream();
    try {
      background(() -> feed(in, process.getOutputStream(), fail));
      List<Thread> readers =
          List.of(
              background(
                  () ->
                      drain(
                          process.getInputStream(),
                          out,
                          builder.redirectErrorStream() ? lastLine : new ByteArrayOutputStream(),
                          fail)),
              background(() -> drain(process.getErrorStream(), err, lastLine, fail)));
      int status = process.waitFor();
      for (Thread reader : readers) {
        reader.join();
      }
      if (failure.get() != null) {
        throw failure.get();
      }
      String tail = lastLine.toString(UTF_8).strip();
      return new Ending(status, tail.substring(tail.lastIndexOf('\n') + 1));
    } finally {
      kill(process);
    }
  }

  /** A job that runs in place is the process itself, and no daemon ends its children. */
  private static void kill(Process process) {
    if (process.isAlive()) {
      List<ProcessHandle> descendants = process.descendants().toList();
      process.toHandle().destroyForcibly();
      descendants.forEach(ProcessHandle::destroyForcibly);
    }
  }

  private static Thread background(Runnable work) {
    Thread thread = new Thread(work, "jsh stream");
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  /** A job that is given only part of its input must not seem to have had it all. */
  private static void feed(InputStream in, OutputStream stdin, Consumer<IOException> fail) {
    byte[] piece = new byte[8192];
    try (stdin) {
      for (int count; (count = read(in, piece, fail)) >= 0; stdin.flush()) {
        stdin.write(piece, 0, count);
      }
    } catch (IOException expected) {
      // The job has ended without reading it all.
    }
  }

  private static int read(InputStream in, byte[] piece, Consumer<IOException> fail) {
    try {
      return in.read(piece);
    } catch (IOException | RuntimeException e) {
      fail.accept(e instanceof IOException own ? own : new IOException(e));
      return -1;
    }
  }

  private static void drain(
      InputStream from, OutputStream to, ByteArrayOutputStream tail, Consumer<IOException> fail) {
    byte[] piece = new byte[8192];
    try (from) {
      for (int count; (count = from.read(piece)) >= 0; ) {
        to.write(piece, 0, count);
        to.flush();
        if (tail.size() > 2 * MOST_LINE_BYTES) {
          byte[] old = tail.toByteArray();
          tail.reset();
          tail.write(old, old.length - MOST_LINE_BYTES, MOST_LINE_BYTES);
        }
        tail.write(piece, 0, count);
      }
    } catch (IOException | RuntimeException e) {
      fail.accept(e instanceof IOException own ? own : new IOException(e));
    }
  }
}
