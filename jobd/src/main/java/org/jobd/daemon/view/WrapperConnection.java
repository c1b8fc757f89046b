package org.jobd.daemon.view;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jobd.daemon.fuse.DescriptorSocket;
import org.jobd.daemon.view.tree.ViewTree;
import org.jobd.jsh.job.ViewExit;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.FieldCodec;
import org.jobd.jsh.wire.FrameReader;
import org.jobd.jsh.wire.Limits;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.Message;
import org.jspecify.annotations.Nullable;

/**
 * The conversation with one jobd-view, the program that starts a job in its view and watches it. It
 * blocks, and has a thread to itself. view.h names the frames.
 */
final class WrapperConnection {
  private static final int HELLO = 1;
  private static final int MOUNTED = 2;
  private static final int EXECUTED = 3;
  private static final int ESCAPED = 4;
  private static final int DONE = 5;
  private static final int FAILED = 6;
  private static final int MOUNT = 1;
  private static final int RUN = 2;
  private static final int SETUP_SECONDS = 10;
  private static final int MAX_HELLO_BYTES = 100;

  private static final List<ViewExit.Cause> ESCAPES =
      List.of(
          ViewExit.Cause.NETWORK,
          ViewExit.Cause.SIGNAL,
          ViewExit.Cause.FOREIGN_CALL,
          ViewExit.Cause.OTHER_OWNER);

  private static final List<String> THIS_CPU_OPTIONS = List.of("=native", "-xHost");

  /** A response file that names another, which jobd-view does not read. */
  private static final Pattern NESTED_RESPONSE_FILE = Pattern.compile("\0@[^\0]*\0(?:[^\0]*\\s)?@");

  private final DescriptorSocket socket;
  private final FrameReader frames = new FrameReader();
  private ByteBuffer input = ByteBuffer.allocate(0);

  WrapperConnection(DescriptorSocket socket) {
    this.socket = socket;
  }

  /**
   * Serves the job that has the token in the first frame, if the program runs as that job's user.
   */
  void serve(Function<String, @Nullable ViewJob> jobs) {
    ViewJob job = null;
    try (socket) {
      socket.setTimeout(SETUP_SECONDS);
      frames.limit(MAX_HELLO_BYTES);
      ViewJob found =
          jobs.apply(Decoder.decode(nextFrame(), in -> in.u8() == HELLO ? in.text() : ""));
      DescriptorSocket.Credentials peer = socket.peer();
      if (found != null && found.connected(peer)) {
        job = found;
        frames.limit(Limits.MAX_FRAME_BYTES);
        start(found, found.session.ready.join());
        socket.setTimeout(0);
        watch(found);
      }
    } catch (IOException | MalformedFrameException | CancellationException e) {
      if (job != null) {
        job.leave(new ViewExit(ViewExit.Cause.VIEW_ERROR, String.valueOf(e.getMessage())));
      }
    }
  }

  private void start(ViewJob job, ViewTree.Owner owner) throws IOException {
    Launch launch = job.launch;
    Environment environment = launch.program().environment();
    // JOBD_VIEW makes a nested jsh run its command directly. TMPDIR names one of the caller's
    // directories, so this host's supervisor may have dropped it.
    Environment additions = Environment.EMPTY.with("JOBD_VIEW", new Bytes("1"));
    if (environment.has("TMPDIR")) {
      additions = additions.with("TMPDIR", environment.get("TMPDIR"));
    }
    Program program = launch.program().withEnvironment(additions);
    Message run =
        out ->
            FieldCodec.write(
                out.u8(RUN)
                    .words(Bytes.list(Long.toString(job.session.number)))
                    .words(List.of(launch.location().directory())),
                program);
    List<Integer> namespaces;
    synchronized (job.mount.mounting) {
      namespaces = job.mount.namespacesFor(owner);
      if (namespaces.isEmpty()) {
        mount(job.mount, owner);
      }
    }
    socket.send(run.toFrame(), namespaces);
  }

  private void mount(ViewMount mount, ViewTree.Owner owner) throws IOException {
    Message request = out -> out.u8(MOUNT).u32(owner.uid()).u32(owner.gid());
    socket.send(request.toFrame(), List.of());
    byte[] answer = nextFrame();
    List<Integer> descriptors = socket.takeDescriptors();
    if (answer[0] != MOUNTED || descriptors.size() != 3) {
      descriptors.forEach(DescriptorSocket::closeDescriptor);
      throw failure(answer);
    }
    mount.mounted(descriptors);
  }

  private void watch(ViewJob job) throws IOException {
    while (true) {
      byte[] frame = nextFrame();
      if (frame[0] == EXECUTED) {
        judgeExecution(job, frame);
      } else if (frame[0] == ESCAPED
          && frame.length == 2
          && frame[1] >= 0
          && frame[1] < ESCAPES.size()) {
        job.leave(new ViewExit(ESCAPES.get(frame[1])));
      } else if (frame[0] == DONE && frame.length == 4) {
        job.commandEnded(frame[1] != 0, frame[2] & 0xff, frame[3] != 0);
        return;
      } else {
        throw failure(frame);
      }
    }
  }

  /**
   * The frame has the program's arguments, each response file's content, and whether that is all.
   */
  private static void judgeExecution(ViewJob job, byte[] frame) {
    if (job.isMeantForThisHost()) {
      return;
    }
    String words = new String(frame, ISO_8859_1);
    Optional<String> option = THIS_CPU_OPTIONS.stream().filter(words::contains).findFirst();
    if (frame[frame.length - 1] == 0
        || (words.contains("\0@") && NESTED_RESPONSE_FILE.matcher(words).find())) {
      option = option.or(() -> Optional.of("not all of its options could be read"));
    }
    option.ifPresent(text -> job.leave(new ViewExit(ViewExit.Cause.THIS_CPU, text)));
  }

  private static IOException failure(byte[] frame) {
    return new IOException(
        frame[0] == FAILED
            ? Decoder.decode(frame, in -> in.u8() == FAILED ? in.text() : "")
            : "jobd-view is of another version");
  }

  private byte[] nextFrame() throws IOException {
    byte[] frame;
    while ((frame = frames.next(input)) == null) {
      input = socket.receive();
      if (!input.hasRemaining()) {
        throw new IOException("jobd-view has ended early");
      }
    }
    return frame;
  }
}
