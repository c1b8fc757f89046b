package org.jobd.jsh.cc;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jobd.jsh.job.Compile;
import org.jspecify.annotations.Nullable;

/** The options of gcc and clang that are known to give the same object from preprocessed input. */
final class CompilerOptions {
  /** Preprocessor options that take a value, in the same word or the next. */
  private static final List<String> PREPROCESSOR_WITH_VALUE =
      words(
          "-D -U -I -include -imacros -isystem -iquote -idirafter -isysroot -iprefix -iwithprefixbefore -iwithprefix -MF -MT -MQ");

  private static final Pattern PREPROCESS_ONLY =
      Pattern.compile(
          "-(MM?D|MP|nostdinc(\\+\\+)?|nostdlibinc|undef|stdlib=[a-z+]+|-sysroot=.*|Wp,-MM?D,[^,]+|Wp(,-[DU][^,]+)++|fmax-include-depth=[0-9]+)");
  private static final Pattern COMPILE_ONLY =
      Pattern.compile(
          "-Wa(,(--(no)?execstack|--(32|64)|--fatal-warnings|--(no)?compress-debug-sections(=[-\\w]+)?|--gdwarf-[2-5]|-m[-\\w=+.]+))++");
  private static final Pattern BOTH_STEPS =
      Pattern.compile(
          "-(O([0-9sgz]|fast)?|g(gdb)?[0-3]?|gdwarf(-[2-5]|32|64)?|gline-tables-only|gmlt|g(no-)?(column-info|strict-dwarf|pubnames|gnu-pubnames)|gno-[-\\w]+|gz(=[-\\w]+)?"
              + "|-?std=[\\w+:]+|ansi|-?pedantic(-errors)?|w|pipe|pthread|pg|trigraphs|Qunused-arguments|no-canonical-prefixes"
              + "|m(?!llvm)[-\\w=+.,]+|W[-\\w=+#]*|-param=[-\\w]+=\\w+|-target=[-\\w.]+"
              // Linker options, which a compile ignores.
              + "|s|static(-[a-z+]+)?|shared|rdynamic|(no-)?pie|nostdlib|nostartfiles|nodefaultlibs|fuse-ld=\\w+|[lL].+|Wl,.+)");

  /**
   * Preprocessing hides what the first two warnings look for, and adds false cases of the third.
   */
  private static final Pattern WARNINGS_NEEDING_SOURCE =
      Pattern.compile("-W(error=)?(misleading-indentation|multistatement-macros|unused-macros)");

  /**
   * The undefined-behaviour sanitizer is left out, because its reports give column numbers, which
   * preprocessing changes.
   */
  private static final Pattern SAFE_SANITIZERS =
      Pattern.compile(
          "-fsanitize(-recover)?=((address|thread|leak|pointer-compare|pointer-subtract)(,|$))++");

  /** The only features that are not safe to turn off with -fno-. */
  private static final List<String> UNSAFE_TO_DISABLE =
      words("working-directory preprocessed integrated-as");

  /**
   * The names of safe options, between -f and any "=value". None of these options reads or writes a
   * file, or records a column number.
   */
  private static final Set<String> SAFE_FLAGS =
      Set.copyOf(
          words(
              """
      PIC PIE pic pie abi-version addrsig aligned-new aligned-allocation allow-store-data-races ansi-escape-codes
      asm associative-math asynchronous-unwind-tables blocks caller-saves cf-protection char8_t check-new
      color-diagnostics common concepts conserve-stack coroutines cx-limited-range cx-fortran-rules
      data-sections debug-default-version debug-prefix-map debug-types-section declspec delete-null-pointer-checks
      dollars-in-identifiers dwarf2-cfi-asm elide-constructors eliminate-unused-debug-symbols
      eliminate-unused-debug-types error-limit exceptions excess-precision expensive-optimizations
      ext-numeric-literals fast-math fat-lto-objects file-prefix-map finite-loops finite-math-only float-store fp-contract
      freestanding function-sections gnu-keywords gnu-unique gnu89-inline graphite-identity guess-branch-probability
      hosted ident implicit-templates instrument-functions integrated-as jump-tables keep-inline-functions
      lax-vector-conversions limit-debug-info macro-backtrace-limit macro-prefix-map math-errno max-errors
      merge-all-constants merge-constants message-length ms-extensions non-call-exceptions omit-frame-pointer
      openmp openmp-simd operator-names optimize-sibling-calls pack-struct partial-inlining
      patchable-function-entry peel-loops permissive plan9-extensions plt predictive-commoning prefetch-loop-arrays
      random-seed reciprocal-math rename-registers rounding-math rtti sanitize-address-use-after-scope
      semantic-interposition short-enums short-wchar show-column signaling-nans signed-char signed-zeros
      single-precision-constant sized-deallocation slp-vectorize split-loops stack-check stack-clash-protection standalone-debug
      threadsafe-statics tls-model toplevel-reorder tracer trapping-math trapv trivial-auto-var-init
      unit-at-a-time unsafe-math-optimizations unsigned-bitfields unsigned-char unswitch-loops unwind-tables
      use-cxa-atexit var-tracking var-tracking-assignments vect-cost-model vectorize web wrapv
      zero-call-used-regs zero-initialized-in-bss"""));

  /** An -f option is also safe if its name starts with one of these prefixes. */
  private static final List<String> SAFE_FLAG_PREFIXES =
      words(
          """
      align- builtin concepts- constexpr- devirtualize diagnostics-color diagnostics-show- diagnostics-urls
      diagnostics-absolute-paths diagnostics-plain-output gcse inline ipa- loop- reorder- sched
      stack-protector strict- template- tree- unroll- visibility""");

  private CompilerOptions() {}

  /** Returns whether this option takes the next word as its value. */
  static boolean takesNextWord(String word) {
    return PREPROCESSOR_WITH_VALUE.contains(word)
        || word.equals("--sysroot")
        || word.equals("--param")
        || word.equals("-target");
  }

  /** Returns the step that needs the option, or null unless the option is known to be safe. */
  static Compile.@Nullable Step stepOf(String word) {
    if (word.contains("=native") || WARNINGS_NEEDING_SOURCE.matcher(word).matches()) {
      return null;
    }
    if (word.equals("--param")
        || word.equals("-target")
        || BOTH_STEPS.matcher(word).matches()
        || isSafeFlag(word)) {
      return Compile.Step.BOTH;
    }
    if (word.equals("--sysroot")
        || PREPROCESS_ONLY.matcher(word).matches()
        || (PREPROCESSOR_WITH_VALUE.stream().anyMatch(word::startsWith)
            && !word.equals("-include-pch"))) {
      return Compile.Step.PREPROCESS;
    }
    return COMPILE_ONLY.matcher(word).matches() ? Compile.Step.COMPILE : null;
  }

  /** Returns whether the word after -Xclang is safe. Meson uses -Xclang to ask for colour. */
  static boolean isSafeXclangValue(String word) {
    return word.equals("-fcolor-diagnostics");
  }

  private static boolean isSafeFlag(String word) {
    if (word.startsWith("-fno-")) {
      return !UNSAFE_TO_DISABLE.contains(word.substring("-fno-".length()));
    }
    if (!word.startsWith("-f")) {
      return false;
    }
    String name = word.substring(2, word.contains("=") ? word.indexOf('=') : word.length());
    return SAFE_FLAGS.contains(name)
        || SAFE_FLAG_PREFIXES.stream().anyMatch(name::startsWith)
        || SAFE_SANITIZERS.matcher(word).matches();
  }

  private static List<String> words(String list) {
    return List.of(list.split("\\s+"));
  }
}
