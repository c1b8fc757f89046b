package org.jobd.jsh.cli.jobctl;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.ToLauncher;
import org.jspecify.annotations.Nullable;

/**
 * How much of a job's output has been printed. For {@code log -f} the launcher keeps a copy, as the
 * state of a {@link ResumePoint}.
 *
 * <p>That state is a list of entries, of which the later ones win. {@code FILE:OFFSET,} says how
 * much of a file has been printed, and {@code :ORDINAL,} which task to start from. FILE is a hash
 * of the path, so that the files of the largest array fit whatever their names. Numbers are in base
 * 36. Each piece of output adds an entry, and the list is rewritten when it has grown enough.
 */
final class LogProgress {
  private static final int RADIX = Character.MAX_RADIX;
  private static final Pattern ENTRY = Pattern.compile("([0-9a-z]{0,13}):([0-9a-z]{1,12}),");

  /** The list may double before it is rewritten, but grows by no less and no more than these. */
  private static final int MIN_GROWTH_BYTES = 4 << 10;

  private static final int MAX_GROWTH_BYTES = 1 << 20;

  private static final int MAX_REWRITTEN_BYTES = ResumePoint.MAX_STATE_BYTES - MAX_GROWTH_BYTES;

  /** The most memory that a byte of the state takes once it has been read. */
  static final int MEMORY_PER_STATE_BYTE = 5;

  private final Caller caller;
  private final Map<Long, Long> offsets = new HashMap<>();
  private final MessageDigest digest;
  private @Nullable ResumePoint resumePoint;
  private int firstTask;
  private int rewriteAtBytes;

  /**
   * Starts from a state, which is empty for a new command.
   *
   * @throws UsageException if it is not one
   */
  LogProgress(Caller caller, String state) {
    this.caller = caller;
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
    Matcher entry = ENTRY.matcher(state);
    for (int at = 0; at < state.length(); at = entry.end()) {
      if (!entry.region(at, state.length()).lookingAt()) {
        throw ResumePoint.badState();
      }
      try {
        if (entry.group(1).isEmpty()) {
          firstTask = Integer.parseInt(entry.group(2), RADIX);
        } else {
          offsets.put(Long.parseLong(entry.group(1), RADIX), Long.parseLong(entry.group(2), RADIX));
        }
      } catch (NumberFormatException e) {
        throw ResumePoint.badState();
      }
    }
  }

  /** From now on the launcher is kept able to carry on, with these arguments of jobctl. */
  void makeResumable(List<String> arguments) {
    String state = wholeState();
    if (state.length() > MAX_REWRITTEN_BYTES) {
      ResumePoint.abandon(caller);
    } else {
      resumePoint = new ResumePoint(caller, arguments, state);
      planRewrite(resumePoint);
    }
  }

  /** Must come before any output that this class does not count. */
  void stopBeingResumable() {
    if (resumePoint != null) {
      ResumePoint.abandon(caller);
      resumePoint = null;
    }
  }

  int firstTask() {
    return firstTask;
  }

  /** Notes that no task with a lower ordinal needs another look. */
  void advanceTo(int task) {
    if (task != firstTask) {
      firstTask = task;
      send(taskEntry(), ResumePoint.noOutput());
    }
  }

  long offset(Bytes path) {
    return offsets.getOrDefault(hash(path), 0L);
  }

  /** Prints the next piece of a file. */
  void print(Bytes path, int fd, ByteBuffer data) {
    long file = hash(path);
    long offset = offsets.merge(file, (long) data.remaining(), Long::sum);
    send(fileEntry(file, offset), new ToLauncher.Write(fd, data));
  }

  private void send(String entry, ToLauncher.Write output) {
    if (resumePoint == null) {
      caller.write(output.fd(), output.data());
    } else if (resumePoint.stateBytes() < rewriteAtBytes) {
      resumePoint.append(entry, output);
    } else {
      String state = wholeState();
      if (state.length() > MAX_REWRITTEN_BYTES) {
        stopBeingResumable();
        caller.write(output.fd(), output.data());
      } else {
        resumePoint.replace(state, output);
        planRewrite(resumePoint);
      }
    }
  }

  private void planRewrite(ResumePoint point) {
    int bytes = point.stateBytes();
    rewriteAtBytes = bytes + Math.min(MAX_GROWTH_BYTES, Math.max(MIN_GROWTH_BYTES, bytes));
  }

  private String wholeState() {
    StringBuilder state = new StringBuilder(taskEntry());
    offsets.forEach((file, offset) -> state.append(fileEntry(file, offset)));
    return state.toString();
  }

  private String taskEntry() {
    return ":" + Integer.toString(firstTask, RADIX) + ",";
  }

  private static String fileEntry(long file, long offset) {
    return Long.toString(file, RADIX) + ":" + Long.toString(offset, RADIX) + ",";
  }

  private long hash(Bytes path) {
    return ByteBuffer.wrap(digest.digest(path.toArray())).getLong() & Long.MAX_VALUE;
  }
}
