package org.jobd.jsh.process;

/** A terminal's size; zeros if there is none. */
public record Window(int rows, int columns) {
  public static final Window NONE = new Window(0, 0);
}
