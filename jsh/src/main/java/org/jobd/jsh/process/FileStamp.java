package org.jobd.jsh.process;

import org.jobd.jsh.text.Bytes;

/**
 * A file as it was when its content was read. One that was missing has zeros.
 *
 * @param changedNanos its ctime, which no program can set back
 */
public record FileStamp(Bytes path, long inode, long size, long changedNanos) {
  public static final int MOST = 500;
}
