package org.jobd.jsh.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShellLexerTest {
  private static List<String> texts(String line) {
    return ShellLexer.split(line).stream().map(ShellLexer.Word::text).toList();
  }

  @Test
  void quotesAndEscapesAreRemovedAsShRemovesThem() {
    assertThat(texts(" a\t'b c'\"d e\"  f\\ g '' h\\\ni"))
        .containsExactly("a", "b cd e", "f g", "", "hi");
  }

  @Test
  void aBackslashInDoubleQuotesEscapesOnlySomeCharacters() {
    assertThat(texts("\"\\n\\$\\\"\\\\\" '\\$' end\\")).containsExactly("\\n$\"\\", "\\$", "end\\");
  }

  @Test
  void aWordKnowsWhichCharactersAShellWouldInterpret() {
    assertThat(ShellLexer.split("'$a'\\*b\"$c\"").get(0).unprotected()).isEqualTo("b\"$c\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a 'b", "a \"b", "a \"b'c'", "a 'b'\"c\\\""})
  void aQuoteThatIsLeftOpenIsReported(String line) {
    assertThat(ShellLexer.split(line))
        .extracting(ShellLexer.Word::quotesClosed)
        .containsExactly(true, false);
  }

  @Test
  void commandsAreFoundInsideSubstitutionsAndQuotes() {
    assertThat(ShellLine.commands("a \"$(b 'c)' `d`)\" 2>f; (e $((1+2))) # g"))
        .containsExactly(
            List.of("d"), List.of("b", "c)", "$"), List.of("a", "$"), List.of("e", ""));
  }
}
