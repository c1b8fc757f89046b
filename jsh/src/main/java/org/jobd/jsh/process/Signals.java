package org.jobd.jsh.process;

/** The Linux numbers of the signals that the Java code uses. */
public final class Signals {
  public static final int HUP = 1;
  public static final int INT = 2;
  public static final int QUIT = 3;
  public static final int KILL = 9;
  public static final int USR1 = 10;
  public static final int USR2 = 12;
  public static final int PIPE = 13;
  public static final int TERM = 15;
  public static final int CONT = 18;
  public static final int TSTP = 20;

  /** The last signal that is not a real-time one. */
  public static final int MAX = 31;

  private Signals() {}

  /** Returns whether a launcher can pass this signal on to its job. */
  public static boolean isForwarded(int number) {
    return isFatal(number) || number == TSTP || number == CONT || number == USR1 || number == USR2;
  }

  /** Returns whether this is a forwarded signal that would have ended the launcher. */
  public static boolean isFatal(int number) {
    return number == HUP || number == INT || number == QUIT || number == TERM;
  }
}
