package org.jobd.jsh.job;

import org.jobd.jsh.text.Text;

/**
 * Why a job had to leave its view. The job has had no effects by then, so it can be run again.
 *
 * @param detail the path or word that the cause is about; empty if there is none
 */
public record ViewExit(Cause cause, String detail) {
  private static final int MAX_DETAIL_LENGTH = 200;

  /** What to do next, and with the same command in future. */
  public enum Remedy {
    /** Another view may do better. */
    RETRY,
    /** A view on another host may do better. */
    RETRY_ELSEWHERE,
    /** Run the job on its caller's host. */
    RUN_HERE,
    /** The command would do the same in any view. */
    ALWAYS_RUN_HERE
  }

  /** The order is part of the protocol. In each text, {@code %s} stands for the detail. */
  public enum Cause {
    STALE(Remedy.RETRY, "%s changed while it ran"),
    CACHED_FILE(Remedy.RETRY, "it changes %s, which other jobs may be reading"),
    VIEW_ERROR(Remedy.RUN_HERE, "its view failed: %s"),
    COMMIT_ERROR(Remedy.RUN_HERE, "its changes could not be made: %s"),
    STDIN(Remedy.RUN_HERE, "it reads a terminal, or 64 KiB or more of stdin"),
    IDLE(Remedy.ALWAYS_RUN_HERE, "it was idle for 10 s, and may be waiting for something"),
    OUTPUT(Remedy.ALWAYS_RUN_HERE, "it prints more than can be held back"),
    TOO_LARGE(Remedy.ALWAYS_RUN_HERE, "%s would not fit in the other host's view-cache"),
    NETWORK(Remedy.ALWAYS_RUN_HERE, "it uses the network"),
    SIGNAL(Remedy.ALWAYS_RUN_HERE, "it signals a process outside itself"),
    FOREIGN_CALL(Remedy.ALWAYS_RUN_HERE, "it runs a program for another architecture"),
    OTHER_OWNER(Remedy.ALWAYS_RUN_HERE, "it gives a file to another user or group"),
    LEFTOVER(Remedy.ALWAYS_RUN_HERE, "it leaves a process running"),
    THIS_CPU(Remedy.ALWAYS_RUN_HERE, "it may make code for the CPU that it runs on (%s)"),
    SPECIAL_FILE(Remedy.ALWAYS_RUN_HERE, "it uses %s, a device, FIFO, socket or set-id program"),
    DENIED(Remedy.ALWAYS_RUN_HERE, "you may lack the rights for what it does with %s"),
    UPDATES_FILE(Remedy.ALWAYS_RUN_HERE, "it changes %s using its old content"),
    HARD_LINKS(Remedy.ALWAYS_RUN_HERE, "it changes %s, which has other hard links"),
    LOCK(Remedy.ALWAYS_RUN_HERE, "it locks %s"),
    OTHER_GROUP(Remedy.ALWAYS_RUN_HERE, "it depends on the owner or group of %s"),
    MOVES_DIRECTORY(Remedy.ALWAYS_RUN_HERE, "it renames the directory %s"),
    OUT_OF_MEMORY(Remedy.RETRY_ELSEWHERE, "the other host ran out of memory");

    private final Remedy remedy;
    private final String text;

    Cause(Remedy remedy, String text) {
      this.remedy = remedy;
      this.text = text;
    }

    public Remedy remedy() {
      return remedy;
    }
  }

  public ViewExit {
    detail = Text.shorten(detail, MAX_DETAIL_LENGTH);
  }

  public ViewExit(Cause cause) {
    this(cause, "");
  }

  public String text() {
    return cause.text.replace("%s", detail);
  }
}
