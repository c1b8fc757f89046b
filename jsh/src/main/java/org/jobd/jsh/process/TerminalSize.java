package org.jobd.jsh.process;

/** A terminal's size; zeros if there is none. */
public record TerminalSize(int rows, int columns) {
  public static final TerminalSize NONE = new TerminalSize(0, 0);
}
