package org.jobd.daemon.local;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import org.jobd.jsh.job.Bytes;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InputScanTest {
  private static final String HEADERS =
      "# 1 \"a.c\"\n# 1 \"/usr/lib/gcc/avx.h\" 1 3 4\n# define X\n#pragma GCC target(\"avx\")\n# 2 \"a.c\" 2\nint x\377;\n";

  @ParameterizedTest
  @CsvSource({
    "int y;, ''",
    "asm(\".incbin x\");, .incbin",
    "#pragma GCC target(\"avx\"), pragma",
    "_Pragma(\"GCC target\"), pragma",
    "_Pragma(\"pop_macro\"), macros",
    "char *d = __DATE__;, host"
  })
  void aHazardIsFoundWhereverThePiecesAreCut(String line, String hazard) {
    String text = HEADERS + line + "\n";
    for (int size = 1; size <= text.length(); size++) {
      InputScan scan = new InputScan();
      String found = "";
      for (int at = 0; at < text.length() && found.isEmpty(); at += size) {
        found =
            scan.read(ISO_8859_1.encode(text.substring(at, Math.min(text.length(), at + size))));
      }
      assertThat(found).contains(hazard).matches(why -> why.isEmpty() == hazard.isEmpty());
      assertThat(scan.files()).isEqualTo(Bytes.list("a.c", "/usr/lib/gcc/avx.h"));
    }
  }
}
