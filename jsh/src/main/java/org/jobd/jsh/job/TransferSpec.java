package org.jobd.jsh.job;

import java.util.List;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.text.Bytes;

/** Whether and how a job can be shipped to a host that does not see its directory. */
public sealed interface TransferSpec {
  TransferSpec NONE = new None();

  /** The job cannot be shipped. */
  record None() implements TransferSpec {}

  /** The job cannot be shipped, and must run on the submitting host for the given reason. */
  record ThisHostOnly(String reason) implements TransferSpec {}

  /** The job calls a compiler, which should be the same on whichever host runs the job. */
  sealed interface CallsCompiler extends TransferSpec {
    Bytes compiler();

    String language();
  }

  /** The job calls a compiler, but not in a way that can be shipped. */
  record UsesCompiler(Bytes compiler, String language) implements CallsCompiler {}

  /** The job contains a compile that may be shipped. */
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
  record FileMapping(Bytes callerPath, Bytes scratchPath) {}

  /** The job runs in a scratch directory on any host, with the files of --put and --get. */
  record Files(List<FileMapping> puts, List<FileMapping> gets) implements TransferSpec {}

  /** The job is a single compile, whose preprocessed source may be shipped. */
  record OneCompile(Compile compile) implements HasCompile {}

  /**
   * The job is a shell line that contains a compile.
   *
   * @param inPlace the same line, changed so that each compile in it becomes a job of its own
   */
  record CompileLine(Compile compile, Program inPlace) implements HasCompile {}
}
