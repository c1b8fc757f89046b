package org.jobd.jsh.cli;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jobd.jsh.job.Compile;
import org.jspecify.annotations.Nullable;

/** The options of gcc and clang that are known to give the same object from preprocessed input. */
final class CompilerOptions {
  /** For the preprocessor, with a value in the same word or the next. */
  private static final List<String> WITH_VALUE =
      List.of(
          "-D",
          "-U",
          "-I",
          "-include",
          "-imacros",
          "-isystem",
          "-iquote",
          "-idirafter",
          "-isysroot",
          "-iprefix",
          "-iwithprefixbefore",
          "-iwithprefix",
          "-MF",
          "-MT",
          "-MQ");

  private static final Pattern PREPROCESS =
      Pattern.compile(
          "-(MM?D|MP|nostdinc(\\+\\+)?|undef|stdlib=[a-z+]+|-sysroot=.*|Wp,-MM?D,[^,]+|Wp(,-[DU][^,]+)+)");
  private static final Pattern COMPILE =
      Pattern.compile(
          "-Wa(,(--(no)?execstack|--(32|64)|--fatal-warnings|--(no)?compress-debug-sections|-m[-\\w=+.]+))+");
  private static final Pattern BOTH =
      Pattern.compile(
          "-(O([0-9sgz]|fast)?|g(gdb)?[0-2]?|gdwarf(-[2-5])?|gline-tables-only|g(no-)?(column-info|strict-dwarf)|gz(=\\w+)?|std=[\\w+:]+|ansi|pedantic(-errors)?|w|pipe|static(-lib[a-z+]+)?|shared|rdynamic|(no-)?pie|[lL].+|Wl,.+|pthread|pg|trigraphs|Qunused-arguments|m(?!llvm)[-\\w=+.,]+|W[-\\w=+#]*|-param=[-\\w]+=\\w+|-target=[-\\w.]+)");

  /** Preprocessing hides what these look for; or they are a sign of precompiled headers. */
  private static final Pattern NEEDS_SOURCE =
      Pattern.compile(
          "-W(error=)?(misleading-indentation|multistatement-macros|unused-macros|invalid-pch)");

  /**
   * Each after -f or -fno-, and before any value. None reads or writes a file, or records a column.
   */
  private static final Set<String> FLAGS =
      Set.of(
          """
      PIC PIE pic pie align-functions align-jumps align-labels align-loops aligned-new allow-store-data-races
      asm associative-math asynchronous-unwind-tables builtin cf-protection char8_t check-new color-diagnostics common concepts
      conserve-stack constexpr-depth coroutines cx-limited-range data-sections debug-prefix-map delete-null-pointer-checks devirtualize
      diagnostics-color diagnostics-show-caret diagnostics-show-option dollars-in-identifiers dwarf2-cfi-asm elide-constructors
      eliminate-unused-debug-types error-limit exceptions excess-precision expensive-optimizations fast-math file-prefix-map finite-math-only float-store
      fp-contract freestanding function-sections gcse gnu-keywords gnu-unique gnu89-inline guess-branch-probability hosted ident implicit-templates inline
      inline-functions inline-functions-called-once inline-limit inline-small-functions ipa-cp-clone ipa-sra jump-tables keep-inline-functions
      macro-prefix-map math-errno max-errors merge-all-constants merge-constants message-length ms-extensions non-call-exceptions omit-frame-pointer
      openmp openmp-simd operator-names optimize-sibling-calls pack-struct partial-inlining patchable-function-entry peel-loops permissive plt
      random-seed reciprocal-math reorder-blocks reorder-functions rounding-math rtti schedule-insns schedule-insns2 semantic-interposition
      short-enums short-wchar signaling-nans signed-char signed-zeros sized-deallocation stack-check stack-clash-protection stack-protector
      stack-protector-all stack-protector-strong strict-aliasing strict-enums strict-flex-arrays strict-overflow template-backtrace-limit template-depth threadsafe-statics
      tls-model toplevel-reorder trapping-math trapv tree-loop-distribute-patterns tree-slp-vectorize tree-vectorize trivial-auto-var-init
      unit-at-a-time unroll-loops unsafe-math-optimizations unsigned-bitfields unsigned-char unwind-tables use-cxa-atexit
      var-tracking var-tracking-assignments vectorize visibility visibility-inlines-hidden wrapv zero-call-used-regs zero-initialized-in-bss"""
              .split("\\s+"));

  private CompilerOptions() {}

  /** Returns whether the next word is this one's value. */
  static boolean takesNext(String word) {
    return WITH_VALUE.contains(word)
        || word.equals("--sysroot")
        || word.equals("--param")
        || word.equals("-target");
  }

  /** Returns null unless the option is known to be safe. */
  static Compile.@Nullable Step stepOf(String word) {
    if (word.startsWith("-f")) {
      String name =
          word.substring(
              word.startsWith("-fno-") ? 5 : 2,
              word.contains("=") ? word.indexOf('=') : word.length());
      return FLAGS.contains(name) || name.startsWith("builtin-") ? Compile.Step.BOTH : null;
    }
    if (word.equals("--param") || word.equals("-target") || BOTH.matcher(word).matches()) {
      return isForThisCpu(word) || NEEDS_SOURCE.matcher(word).matches() ? null : Compile.Step.BOTH;
    }
    if (word.equals("--sysroot")
        || PREPROCESS.matcher(word).matches()
        || (WITH_VALUE.stream().anyMatch(word::startsWith) && !word.equals("-include-pch"))) {
      return Compile.Step.PREPROCESS;
    }
    return COMPILE.matcher(word).matches() && !word.contains("native")
        ? Compile.Step.COMPILE
        : null;
  }

  static boolean isForThisCpu(String word) {
    return word.startsWith("-m") && word.contains("=native");
  }
}
