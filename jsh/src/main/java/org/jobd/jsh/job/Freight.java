package org.jobd.jsh.job;

import java.util.List;

/** What lets a job run on a host that does not see its directory. */
public sealed interface Freight {
  Freight NONE = new None();

  /** Nothing does. */
  record None() implements Freight {}

  /** Nothing does, and it is to run on the caller's host in any case, for this reason. */
  record ThisHostOnly(String reason) implements Freight {}

  /** Nothing does. It calls this compiler, which should be the same wherever it runs. */
  record UsesCompiler(Bytes compiler, String language) implements Freight {}

  /** A file as the caller names it, and its path in the scratch directory. */
  record Item(Bytes here, Bytes there) {}

  /** It runs in a scratch directory on any host, with these files. */
  record Files(List<Item> puts, List<Item> gets) implements Freight {}

  /** It is one compile, whose input may be shipped. */
  record OneCompile(Compile compile) implements Freight {}

  /**
   * It is a shell line with a compile in it.
   *
   * @param inPlace the same line, changed so that each compile in it becomes a job of its own
   */
  record CompileLine(Compile compile, Program inPlace) implements Freight {}
}
