package org.jobd.jsh.wire;

/** The other end sent something that the protocol does not allow. Its connection must be closed. */
public final class MalformedFrameException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public MalformedFrameException(String message) {
    super(message);
  }
}
