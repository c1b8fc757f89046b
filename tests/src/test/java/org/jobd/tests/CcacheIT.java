package org.jobd.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** ccache's hits stay here, and its misses travel. */
class CcacheIT extends SharedLab {
  /** A cache's results and manifests are named by the hashes of their inputs. */
  private static final String ENTRIES = "; cd cache; find . -name '*[RM]' | sort";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "$MAKE CC='ccache gcc'",
        "PATH=$PWD/links:$PATH $MAKE CC=gcc",
        "$MAKE CC=links/gcc"
      })
  void onlyMissesBecomeJobsAndTheCacheIsThatOfPlainMake(String line) {
    Machine.needsPrograms("ccache");
    lab.write("Makefile", "all: 1.o 2.o\n");
    shell.out(
        "mkdir links; ln -s $(command -v ccache) links/gcc; for n in 1 2; do echo \"int v$n;\" >$n.c; done; touch -d yesterday *.c");
    Shell cached = shell.with("CCACHE_DIR", lab.work.resolve("cache")).with("JSH_HOSTS", "b");
    String plain = cached.with("MAKE", "make -s").out(line + ENTRIES);
    assertThat(plain).hasLineCount(4);
    shell.out("rm -r cache");

    Shell spread = cached.with("MAKE", "jmake -sB").with("JMAKE_SUMMARY", 1);
    Shell.Outcome misses = spread.run(line + ENTRIES);
    assertThat(misses.out()).isEqualTo(plain);
    assertThat(misses.err()).containsPattern("\n  b +2 ");
    assertThat(spread.run(line).err()).contains("0 jobs", "2 lines in place: it calls ccache");
  }
}
