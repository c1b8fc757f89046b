package org.jobd.daemon.view;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Consumer;
import org.jobd.daemon.view.tree.CallerEntry;
import org.jobd.daemon.view.tree.ChangeSet;
import org.jobd.daemon.view.tree.ViewDirectory;
import org.jobd.daemon.view.tree.ViewExitException;
import org.jobd.daemon.view.tree.ViewNode;
import org.jobd.daemon.view.tree.ViewTree;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.Paths;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;
import org.jobd.jsh.wire.FromJob;
import org.jobd.jsh.wire.Limits;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.Message;
import org.jspecify.annotations.Nullable;

/**
 * Asks one job's launcher about the caller's files, and stages files there. The launcher answers in
 * order. view.c has the other side of each query.
 */
final class CallerClient {
  /** With its fields, a piece still fits one frame. */
  static final int PIECE_BYTES = Limits.CHUNK_BYTES - 2 * Paths.MAX_BYTES;

  private static final int STAT = 1;
  private static final int LIST = 2;
  private static final int READ = 3;
  private static final int STAGE = 4;

  /** Bounds the bytes of queries and answers that are on their way. */
  private static final int WINDOW_BYTES = 512 << 10;

  private static final int MIN_COST_BYTES = WINDOW_BYTES / FromJob.ViewQuery.MAX_UNANSWERED;

  /** Takes an answer. */
  interface Answer<T> {
    void accept(T value) throws ViewExitException, IOException;
  }

  /** A path to look at, unless it still has the known version. Small content may come with it. */
  record Question(String path, long knownVersion, boolean withContent) {}

  /** What is at a path now. The content is whole, or else empty. */
  record Found(CallerEntry entry, Bytes content) {}

  /** The answer to some questions: what has changed, by path. */
  record Changes(ViewTree.Owner owner, Map<String, Found> byPath) {}

  private record Query(ByteBuffer data, int costBytes, Answer<byte[]> answer) {}

  private final Consumer<FromJob> submitter;
  private final Queue<Query> unsent = new ArrayDeque<>();
  private final Queue<Query> unanswered = new ArrayDeque<>();
  private int bytesInFlight;
  private @Nullable ViewStep afterAnswer;

  CallerClient(Consumer<FromJob> submitter) {
    this.submitter = submitter;
  }

  /** The questions should be sorted, which shortens them, and refreshes NFS from the top down. */
  void stat(List<Question> questions, Answer<Changes> answer) {
    Map<String, Found> changed = new LinkedHashMap<>();
    int start = 0;
    do {
      List<Question> part = firstPart(questions.subList(start, questions.size()));
      start += part.size();
      boolean last = start == questions.size();
      ask(
          out -> write(out.u8(STAT), part),
          0,
          bytes -> {
            ViewTree.Owner owner = Decoder.decode(bytes, in -> readChanges(in, part, changed));
            if (last) {
              answer.accept(new Changes(owner, changed));
            }
          });
    } while (start < questions.size());
  }

  private static List<Question> firstPart(List<Question> questions) {
    int count = 0;
    String previous = "";
    for (int bytes = 0; count < questions.size() && bytes < PIECE_BYTES; count++) {
      String path = questions.get(count).path;
      bytes += 15 + path.length() - sharedLength(previous, path);
      previous = path;
    }
    return questions.subList(0, count);
  }

  /** Returns the questions as the launcher reads them, with no query around them. */
  static Bytes encode(List<Question> questions) {
    Message list = out -> write(out, questions);
    return new Bytes(ISO_8859_1.decode(list.toFrame().position(Integer.BYTES)).toString());
  }

  private static void write(Encoder out, List<Question> questions) {
    String previous = "";
    for (Question question : questions) {
      int shared = sharedLength(previous, question.path);
      out.u16(shared)
          .bytes(new Bytes(question.path.substring(shared)))
          .u64(question.knownVersion)
          .flag(question.withContent);
      previous = question.path;
    }
  }

  private static int sharedLength(String one, String other) {
    int length = 0;
    while (length < one.length()
        && length < other.length()
        && one.charAt(length) == other.charAt(length)) {
      length++;
    }
    return length;
  }

  private static ViewTree.Owner readChanges(
      Decoder in, List<Question> questions, Map<String, Found> changed) {
    ViewTree.Owner owner = new ViewTree.Owner(in.i32(), in.i32());
    while (in.hasMore()) {
      int index = in.u32();
      if (index >= questions.size()) {
        throw new MalformedFrameException("a launcher answered for a path that was not asked");
      }
      changed.put(questions.get(index).path, readFound(in));
    }
    return owner;
  }

  private static Found readFound(Decoder in) {
    long version = in.u64();
    int mode = in.u32();
    if (mode == 0) {
      return new Found(
          version == 0 ? CallerEntry.ABSENT : CallerEntry.without(version), Bytes.EMPTY);
    }
    int group = in.i32();
    long device = in.i64();
    long inode = in.i64();
    int links = in.u32();
    long size = in.u64();
    long modified = in.i64();
    long changed = in.i64();
    int rights = in.u8();
    Bytes data = in.bytes();
    boolean isLink = mode >> 12 == 012;
    return new Found(
        new CallerEntry(
            version,
            mode,
            group,
            device,
            inode,
            links,
            size,
            modified,
            changed,
            rights,
            isLink ? data.latin1() : ""),
        isLink ? Bytes.EMPTY : data);
  }

  /** The answer is empty if the caller may not list the directory, or it is very large. */
  void list(String path, Answer<Optional<List<ViewDirectory.Listed>>> answer) {
    ask(
        out -> out.u8(LIST).bytes(new Bytes(path)),
        PIECE_BYTES,
        bytes -> answer.accept(Decoder.decode(bytes, CallerClient::readListing)));
  }

  private static Optional<List<ViewDirectory.Listed>> readListing(Decoder in) {
    boolean listed = in.flag();
    List<ViewDirectory.Listed> names = new ArrayList<>();
    while (in.hasMore()) {
      int type = in.u8();
      long inode = in.i64();
      names.add(new ViewDirectory.Listed(in.path().latin1(), type, inode));
    }
    return listed ? Optional.of(names) : Optional.empty();
  }

  /** The answer has no bytes if the file no longer has that version. */
  void read(ViewNode.Origin file, long offset, int size, Answer<byte[]> answer) {
    ask(
        out ->
            out.u8(READ)
                .bytes(new Bytes(file.path()))
                .u64(file.entry().version())
                .u64(offset)
                .u32(size),
        size,
        answer);
  }

  /** Adds a piece to a staged file, or begins the next file. The answer is the error, if any. */
  void stage(
      ChangeSet.StagedFile file, boolean first, ByteBuffer piece, Answer<Optional<String>> answer) {
    ask(
        out ->
            out.u8(STAGE)
                .bytes(new Bytes(file.directory()))
                .flag(first)
                .u32(file.mode())
                .rest(piece),
        0,
        bytes -> answer.accept(Decoder.decode(bytes, Decoder::error)));
  }

  /** Returns whether another query would be sent at once. */
  boolean hasRoom() {
    return unsent.isEmpty() && bytesInFlight < WINDOW_BYTES;
  }

  void afterNextAnswer(ViewStep step) {
    afterAnswer = step;
  }

  boolean isWaiting() {
    return !unanswered.isEmpty();
  }

  private void ask(Message query, int answerBytes, Answer<byte[]> answer) {
    ByteBuffer data = query.toFrame().position(Integer.BYTES);
    unsent.add(
        new Query(data, Math.max(MIN_COST_BYTES, Math.max(answerBytes, data.remaining())), answer));
    sendWhatFits();
  }

  private void sendWhatFits() {
    for (Query query; bytesInFlight < WINDOW_BYTES && (query = unsent.poll()) != null; ) {
      bytesInFlight += query.costBytes;
      unanswered.add(query);
      submitter.accept(new FromJob.ViewQuery(query.data));
    }
  }

  void answered(byte[] answer) throws ViewExitException, IOException {
    Query query = unanswered.poll();
    if (query == null) {
      throw new MalformedFrameException("a launcher answered a view unasked");
    }
    bytesInFlight -= query.costBytes;
    sendWhatFits();
    ViewStep next = afterAnswer;
    afterAnswer = null;
    query.answer.accept(answer);
    if (next != null) {
      next.run();
    }
  }
}
