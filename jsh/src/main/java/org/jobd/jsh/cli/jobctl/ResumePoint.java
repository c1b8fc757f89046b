package org.jobd.jsh.cli.jobctl;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.usage.UsageException;
import org.jobd.jsh.wire.ToLauncher;

/**
 * The command with which a launcher carries on at the next daemon. Its last word is a hidden option
 * whose value, the state, says how far the command has got.
 */
final class ResumePoint {
  static final String OPTION = "--resume";

  /** Leaves room in a hello for the caller's environment. */
  static final int MAX_STATE_BYTES = 6 << 20;

  private static final int PATIENCE_MILLIS = 5 * 60_000;

  private final Caller caller;

  /** Where the state begins and ends in the launcher's copy of the words. */
  private final int stateStart;

  private int stateEnd;

  ResumePoint(Caller caller, List<String> arguments, String state) {
    this.caller = caller;
    List<Bytes> words =
        Stream.of(List.of("jobctl"), arguments, List.of(OPTION + "=" + state))
            .flatMap(List::stream)
            .map(Bytes::new)
            .toList();
    stateEnd = words.stream().mapToInt(word -> word.latin1().length() + 1).sum() - 1;
    stateStart = stateEnd - state.length();
    caller.setResume(new ToLauncher.Resume(PATIENCE_MILLIS, 0, words, noOutput()));
  }

  static ToLauncher.Write noOutput() {
    return new ToLauncher.Write(1, ByteBuffer.allocate(0));
  }

  static UsageException badState() {
    return new UsageException(OPTION + " is for jobd's own use; leave it out");
  }

  int stateBytes() {
    return stateEnd - stateStart;
  }

  /** Replaces the state, and writes the output that the new state accounts for. */
  void replace(String state, ToLauncher.Write output) {
    stateEnd = stateStart;
    append(state, output);
  }

  /** Adds to the state, and writes the output that the addition accounts for. */
  void append(String more, ToLauncher.Write output) {
    caller.setResume(
        new ToLauncher.Resume(PATIENCE_MILLIS, stateEnd, List.of(new Bytes(more)), output));
    stateEnd += more.length();
  }

  /** Has the command fail if the daemon goes away. Its resume point is of no use afterwards. */
  static void abandon(Caller caller) {
    caller.setResume(new ToLauncher.Resume(0, 0, List.of(), noOutput()));
  }
}
