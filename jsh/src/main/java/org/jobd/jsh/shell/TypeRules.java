package org.jobd.jsh.shell;

import static java.util.stream.Collectors.joining;

import java.util.Map;
import java.util.regex.Pattern;
import org.jobd.jsh.resource.JobTypes;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.usage.UsageException;

/** Picks the type of a job that was given none, by the rules in jobd.conf or else by a guess. */
public final class TypeRules {
  /**
   * Limits how many characters one match may read. The daemon has one thread, so a pattern that
   * backtracks without end must be cut short.
   */
  private static final int MAX_MATCH_STEPS = 5_000_000;

  private TypeRules() {}

  /** Returns the job type, which is {@code local} for a trivial line if {@code trivialInPlace}. */
  public static String typeOf(
      CommandForm form, Map<String, Pattern> rules, boolean trivialInPlace) {
    if (!rules.isEmpty()) {
      String text = form.summary().stream().map(Bytes::toString).collect(joining(" "));
      for (Map.Entry<String, Pattern> rule : rules.entrySet()) {
        if (matches(rule.getKey(), rule.getValue(), text)) {
          return rule.getKey();
        }
      }
    }
    TypeGuess guess = new TypeGuess(form.commands());
    if (trivialInPlace && guess.isTrivial()) {
      return JobTypes.LOCAL;
    }
    String guessed = guess.type();
    return rules.containsKey(guessed) ? JobTypes.DEFAULT : guessed;
  }

  private static boolean matches(String type, Pattern pattern, String text) {
    try {
      return pattern
          .matcher(new StepLimitedText(text, new int[] {MAX_MATCH_STEPS + 4 * text.length()}))
          .find();
    } catch (IllegalStateException | StackOverflowError e) {
      throw new UsageException(
          "types."
              + type
              + ".match in jobd.conf takes too long on this command; simplify it, or give a type with -t");
    }
  }

  @SuppressWarnings("ArrayRecordComponent") // one counter, shared with every subsequence
  private record StepLimitedText(String text, int[] stepsLeft) implements CharSequence {
    @Override
    public char charAt(int index) {
      if (--stepsLeft[0] < 0) {
        throw new IllegalStateException("out of steps");
      }
      return text.charAt(index);
    }

    @Override
    public int length() {
      return text.length();
    }

    @Override
    public CharSequence subSequence(int start, int end) {
      return new StepLimitedText(text.substring(start, end), stepsLeft);
    }

    @Override
    public String toString() {
      return text;
    }
  }
}
