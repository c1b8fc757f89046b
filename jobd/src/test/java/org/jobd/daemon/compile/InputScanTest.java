package org.jobd.daemon.compile;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import org.jobd.jsh.job.Compile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InputScanTest {
  private static final String HEADERS =
      "# 1 \"a.c\"\n# 1 \"/usr/lib/gcc/avx.h\" 1 3 4\n#pragma GCC target(\"avx\")\n# 2 \"a.c\" 2\nint x\377;\n";

  private static Optional<String> scan(String text, int pieceSize) {
    InputScan scan = new InputScan(Compile.Family.CLANG);
    Optional<String> found = Optional.empty();
    for (int at = 0; at < text.length() && found.isEmpty(); at += pieceSize) {
      found =
          scan.scan(ISO_8859_1.encode(text.substring(at, Math.min(text.length(), at + pieceSize))));
    }
    return found;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "char *s = \"#pragma x\"; | ''",
        "'#pragma pack(push, 1)' | ''",
        "'#pragma GCC diagnostic ignored \"-Wall\"' | ''",
        "'#pragma omp parallel for' | ''",
        "asm(\".incbin x\"); | .incbin",
        "'#pragma GCC target(\"avx\")' | GCC target",
        "'#pragma pack(push, WIRE)' | pack",
        "'#pragma pack(pushed)' | pack",
        "'#pragma GCC unroll N' | unroll",
        "'#pragma weak f = G' | weak",
        "'#pragma GCC diagnostic error \"-Wundef\"' | diagnostic",
        "'  # define X 1' | define",
        "'#define X 1' | define"
      })
  void aHazardIsFoundWhereverThePiecesAreCut(String line, String hazard) {
    String text = HEADERS + line + "\n";
    for (int size = 1; size <= text.length(); size++) {
      assertThat(scan(text, size).orElse(""))
          .contains(hazard)
          .matches(why -> why.isEmpty() == hazard.isEmpty());
    }
  }

  @Test
  void aVeryLongLineHidesNothing() {
    String filler = "x".repeat(100_000);
    assertThat(scan(filler + " '#'\n", 999)).isEmpty();
    assertThat(scan(filler + "incbin" + filler, 999)).isPresent();
    assertThat(scan("#pragma " + filler + "\n", 999)).isPresent();
  }
}
