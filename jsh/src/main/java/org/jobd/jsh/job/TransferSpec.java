package org.jobd.jsh.job;

import java.util.List;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.text.Bytes;

/** What lets a job run on a host that does not see its directory. */
public sealed interface TransferSpec {
  TransferSpec NONE = new None();

  /** Nothing does. */
  record None() implements TransferSpec {}

  /** Nothing does, and it is to run on the caller's host in any case, for this reason. */
  record ThisHostOnly(String reason) implements TransferSpec {}

  /** It calls a compiler, which should be the same wherever it runs. */
  sealed interface CallsCompiler extends TransferSpec {
    Bytes compiler();

    String language();
  }

  /** It calls a compiler, but not in a way that can be shipped. */
  record UsesCompiler(Bytes compiler, String language) implements CallsCompiler {}

  /** It has a compile in it that may be shipped. */
  sealed interface HasCompile extends CallsCompiler {
    Compile compile();

    @Override
    default Bytes compiler() {
      return compile().compiler();
    }

    @Override
    default String language() {
      return compile().language();
    }
  }

  /** A file as the caller names it, and its path in the scratch directory. */
  record Item(Bytes here, Bytes there) {}

  /** It runs in a scratch directory on any host, with these files. */
  record Files(List<Item> puts, List<Item> gets) implements TransferSpec {}

  /** It is one compile, whose input may be shipped. */
  record OneCompile(Compile compile) implements HasCompile {}

  /**
   * It is a shell line with a compile in it.
   *
   * @param inPlace the same line, changed so that each compile in it becomes a job of its own
   */
  record CompileLine(Compile compile, Program inPlace) implements HasCompile {}
}
