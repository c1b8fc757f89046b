package org.jobd.jsh.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostNamesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "b | b",
        "B,c | b c",
        "n[08-11] | n08 n09 n10 n11",
        "n[9-10] | n9 n10",
        "r[1-2]n[1,3].lab,x | r1n1.lab r1n3.lab r2n1.lab r2n3.lab x"
      })
  void expands(String pattern, String names) {
    assertThat(HostNames.expand(pattern)).containsExactly(names.split(" "));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "n[1- | no closing",
        "n[a-c] | only numbers",
        "n[] | only numbers",
        "n[5-1] | backwards",
        "n[1-999999999] | 10,000",
        "a[1-200]b[1-200] | 10,000",
        "a,,b | not a host name",
        "n] | not a host name",
        "-oProxy | not a host name"
      })
  void namesTheMistake(String pattern, String cause) {
    assertThatThrownBy(() -> HostNames.expand(pattern)).hasMessageContaining(cause);
  }

  @Property(seed = "1")
  void aRangeHasEveryNumberOnceAtItsWidth(
      @ForAll @IntRange(max = 500) int first, @ForAll @IntRange(max = 499) int more) {
    List<String> names = HostNames.expand("n[%03d-%03d]".formatted(first, first + more));
    assertThat(names)
        .hasSize(more + 1)
        .doesNotHaveDuplicates()
        .isSorted()
        .allMatch(name -> name.length() == 4);
  }

  @ParameterizedTest
  @ValueSource(strings = {"a,b", "n[08-11],n13,m[9-10]", "n1,n02", "10.0.0.[1-3]"})
  void foldingUndoesExpanding(String pattern) {
    assertThat(HostNames.fold(HostNames.expand(pattern))).isEqualTo(pattern);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a",
        "n1",
        "n[1-3,7]",
        "n[1,3],a,n5",
        "n[08-10,12],m[1-2]",
        "rack1-[1,5-6]",
        "n[7,1]"
      })
  void neighboursOfOnePrefixShareTheirBrackets(String pattern) {
    assertThat(HostNames.foldByPrefix(HostNames.expand(pattern))).isEqualTo(pattern);
  }
}
