package org.jobd.jsh.process;

import static org.assertj.core.api.Assertions.assertThat;

import org.jobd.jsh.text.Bytes;
import org.junit.jupiter.api.Test;

class EnvironmentTest {
  private static final Environment SOME =
      new Environment(new Bytes("XA=1\0B=A=2\0A=\377\n\0A=again\0odd\0"));

  @Test
  void findsWholeNamesOnly() {
    assertThat(SOME.get("A")).isEqualTo(new Bytes("\377\n"));
    assertThat(SOME.get("XA")).isEqualTo(new Bytes("1"));
    assertThat(SOME.has("X")).isFalse();
  }

  @Test
  void replacesEveryCopyAndKeepsTheRest() {
    assertThat(SOME.with("A", "é").block()).isEqualTo(new Bytes("XA=1\0B=A=2\0odd\0A=\303\251\0"));
  }
}
