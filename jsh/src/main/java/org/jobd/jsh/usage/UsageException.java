package org.jobd.jsh.usage;

/** A command cannot be carried out as typed. The message gives cause and remedy. */
public final class UsageException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public UsageException(String message) {
    super(message);
  }
}
