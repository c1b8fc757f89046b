package org.jobd.jsh.cli.jobctl;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.List;
import org.jobd.jsh.cli.Typed;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.text.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResumeTest {
  private final Typed call = new Typed();

  private LogProgress follow() {
    LogProgress progress = new LogProgress(call, "");
    progress.makeResumable(List.of("log", "-f", "1"));
    return progress;
  }

  /** Reads the launcher's copy as the next daemon would. */
  private LogProgress resumed() {
    String words = call.resumeWords;
    return new LogProgress(
        new Typed(), words.substring(words.indexOf('=') + 1, words.length() - 1));
  }

  @Test
  void theStateOfAFewFilesStaysSmallAndIsAlwaysCurrent() {
    LogProgress progress = follow();
    for (int piece = 0; piece < 1000; piece++) {
      Bytes path = Bytes.of("/out" + piece % 3);
      progress.print(path, 1, ByteBuffer.allocate(2));
      progress.advanceTo(piece / 100);
      assertThat(resumed().offset(path)).isEqualTo(2L * (piece / 3 + 1));
      assertThat(resumed().firstTask()).isEqualTo(piece / 100);
    }
    assertThat(call.out).hasSize(2000);
    assertThat(call.resumeWords.length()).isLessThan(5000);
  }

  @ParameterizedTest
  @CsvSource({"200002, true", "400000, false"})
  void theFilesOfTheLargestArrayFitButNotAnyNumber(int files, boolean resumable) {
    StringBuilder state = new StringBuilder();
    for (int file = 0; file < files; file++) {
      state.append(Long.toString(Long.MAX_VALUE - file, 36)).append(":zzzzzzz,");
    }
    call.reply = Reply.temporaryFailure("silent");
    call.of("jobctl", "log", "-f", "1", "--resume=" + state);
    assertThat(call.patienceMillis > 0).isEqualTo(resumable);
    assertThat(call.resumeWords.length()).isLessThan(ResumePoint.MAX_STATE_BYTES);
  }

  @ParameterizedTest
  @CsvSource({"wait, 1, 0", "log, -f, 1"})
  void aSilentHostIsAskedAgainAfterAPauseAndNamedOncePerReason(
      String verb, String first, String second) {
    call.reply = Reply.temporaryFailure("silent");
    call.of("jobctl", verb, first, second);
    call.delayed.remove(0).run();
    call.reply = Reply.temporaryFailure("busy");
    call.delayed.remove(0).run();
    assertThat(call.err).isEqualTo("jobctl: silent; still waiting\njobctl: busy; still waiting\n");
    call.reply = Reply.unknownJob("gone");
    call.delayed.remove(0).run();
    assertThat(call.status).isPositive();
  }

  @Test
  void aResumedWaitKeepsItsStatusAndLeavesItToNoOtherCall() {
    call.reply = Reply.temporaryFailure("silent");
    assertThat(call.of("jobctl", "wait", "1", "2", "--resume=2:7").status).isEqualTo(7);
    assertThat(call.of("jobctl", "wait", "1").resumeWords).endsWith("--resume=0:0\0");
  }

  @ParameterizedTest
  @CsvSource({
    "wait, x",
    "wait, 2:0",
    "wait, 0:256",
    "log, x",
    "log, 'zzzzzzzzzzzzz:1,'",
    "log, ':-1,'"
  })
  void aBadStateIsAUsageError(String verb, String state) {
    assertThat(call.of("jobctl", verb, "1", "--resume=" + state).status).isEqualTo(2);
  }
}
