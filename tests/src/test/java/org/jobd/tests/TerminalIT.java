package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Types into a real interactive shell, in tmux, and reads its screen. */
class TerminalIT extends SharedLab {
  private static final String TMUX = "tmux -u -f /dev/null -S tmux.sock ";

  @BeforeEach
  void openTerminal() {
    Machine.needsPrograms("tmux");
    shell.out(
        "PS1='ready> ' " + TMUX + "new-session -d -x 120 -y 40 \"PS1='ready> ' bash --norc\"");
    await("ready>");
  }

  @AfterEach
  void closeTerminal() {
    shell.run(TMUX + "kill-server");
  }

  private static void type(String line) {
    shell.with("LINE", line).out(TMUX + "send-keys -l \"$LINE\" \\; send-keys Enter");
  }

  private static void press(String key) {
    shell.out(TMUX + "send-keys " + key);
  }

  private static String await(String text) {
    Wait.until("the screen shows " + text, () -> screen().contains(text));
    return screen();
  }

  private static String screen() {
    return shell.out(TMUX + "capture-pane -p -e");
  }

  @Test
  void aBuildHasColoursAndASummary() {
    lab.write("x.c", "int f(void) { return 1 / 0; }\n");
    lab.write("Makefile", "all:\n\t@echo start\n\t@gcc -c x.c\n");
    type("JSH_HOSTS=b jmake");
    assertThat(await("1 line in place"))
        .containsPattern("\033\\[[0-9;]*35m(\033\\[[0-9;]*m)*warning")
        .containsPattern("jmake: 1 job in .* and 1 line run in place")
        .containsPattern("The jobs add up to [0-9.]+ s")
        .containsPattern("\n  b +1 +[0-9.]+ s")
        .containsPattern("[0-9.]+ s +b +all\n")
        .contains("1 line in place: it is trivial");
  }

  @Test
  void aBuildCanBeSuspendedAndIsNotStoppedInTheBackground() {
    lab.write(
        "Makefile",
        "all:\n\t@echo $$$$ >pid; exec cat gate\n\t@read answer; echo \"got $$answer\" | cat\n");
    type("mkfifo gate; JSH_HOSTS=b jmake");
    long job = lab.pidIn("pid");
    press("C-z");
    await("Stopped");
    Wait.until("the job stops", () -> Processes.state(job).equals("T"));

    type("bg");
    Wait.until("the job goes on", () -> Processes.state(job).equals("S"));
    type("echo for the $((1 + 1))nd shell; echo gate-$((1 + 1)) >gate");
    await("for the 2nd shell");
    await("gate-2");
    type("jobs; fg");
    await("Running");
    type("yes please");
    await("got yes please");
  }

  @Test
  void aJobCanHaveATerminalOfItsOwn() {
    type("stty -g >before; jsh -H b --tty env PS1='there> ' sh -i; echo status $?; stty -g >after");
    await("\nthere>");
    type("echo on $JOBD_HOST; stty size");
    await("on b\n40 120");
    shell.out(TMUX + "resize-window -x 100 -y 30");
    type("until stty size | grep 100; do sleep 0.05; done; sh -c 'echo $$ >pid; exec sleep 100'");
    await("\n30 100");
    long sleeper = lab.pidIn("pid");
    press("C-c");
    Wait.untilGone(sleeper);
    type("exit 3");
    await("status 3");
    Wait.until("the terminal is as it was", () -> lab.read("after").equals(lab.read("before")));
  }

  @Test
  void aTerminalJobTakesPipedInputToItsEnd() {
    assertThat(shell.out("printf 'one\\ntwo' | jsh -H b --tty -c 'test -t 0 && wc -c </dev/tty'"))
        .endsWith("7\r\n");
  }

  @Test
  void waitDrawsAnArraysProgress() {
    type(
        "jobctl wait $(jobctl submit --array 1-4 'until [ $JOBD_TASK -lt 3 -o -e go ]; do sleep 0.02; done'); echo status $?");
    await("[############............] 2/4 done, 2 running");
    lab.write("go", "");
    assertThat(await("status 0")).contains("4/4 done").doesNotContain("2/4");
  }
}
