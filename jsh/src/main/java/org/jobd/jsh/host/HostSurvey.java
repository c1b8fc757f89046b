package org.jobd.jsh.host;

import java.util.Optional;

/**
 * What one host has to offer a build in one directory.
 *
 * @param userRefusal why the host runs no jobs for the caller's user
 * @param isTrusted the host may run commands here as that user, and so may be given views
 */
public record HostSurvey(
    Optional<String> userRefusal, Sharing sharing, boolean isTrusted, Compiler compiler) {
  /** Whether the host sees the directory. */
  public sealed interface Sharing {}

  /**
   * It sees the very directory.
   *
   * @param cachesNames one of the two hosts sees it through a mount that caches names
   */
  public record Shared(boolean cachesNames) implements Sharing {}

  /** It is not known to see the directory. */
  public record Unshared(String reason) implements Sharing {}

  /** How the host's C compiler compares with the caller's. */
  public enum Compiler {
    /** It is the same, and can take preprocessed input. */
    SAME,
    /** It differs, or is missing. */
    OTHER,
    /** The host has not said, or the caller's own is missing or a wrapper. */
    UNKNOWN
  }
}
