package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TopIT extends SharedLab {
  private static final String TMUX = "tmux -f /dev/null -S ../top.tmux ";

  private static void await(String text) {
    Wait.until(
        "the screen shows " + text, () -> shell.out(TMUX + "capture-pane -p").contains(text));
  }

  @ParameterizedTest
  @ValueSource(strings = {"q", "C-c"})
  void itFollowsTheClusterFitsTheScreenAndLeavesTheTerminalAsItWas(String key) {
    Machine.needsPrograms("tmux");
    shell.out(
        TMUX
            + "new -d -x 80 -y 14 'stty -g >before; jobctl top; echo status $?; stty -g >after; sleep 100'");
    try {
      await("3 of 3 hosts answer, 0 of 6 slots busy");
      String jobs =
          shell
              .out(
                  "for n in $(seq 9); do jobctl submit -H b -o /dev/null -J $'x\\e[2Jy'$(seq -s- 30) sleep 100; done")
              .replace('\n', ' ');
      await("2 running, 7 queued");
      await("[##]");
      assertThat(shell.out(TMUX + "capture-pane -p"))
          .startsWith("3 of 3")
          .contains("x\\x1b[2Jy", "more", "waiting for a slot");
      assertThat(shell.out("jobctl top")).doesNotContain("\033").hasLineCount(17);
      shell.out(TMUX + "send-keys " + key + "; jobctl cancel " + jobs);
      await("status 0");
      Wait.until("its modes are back", () -> lab.read("after").equals(lab.read("before")));
    } finally {
      shell.out(TMUX + "kill-server");
    }
  }
}
