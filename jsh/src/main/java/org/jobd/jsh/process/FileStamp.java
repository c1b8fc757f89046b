package org.jobd.jsh.process;

import org.jobd.jsh.text.Bytes;

/**
 * A file's metadata when its content was read, used to detect a later change. A missing file has
 * zeros.
 *
 * @param changedNanos the ctime, which no program can set back
 */
public record FileStamp(Bytes path, long inode, long size, long changedNanos) {
  public static final int MAX_PER_MESSAGE = 500;
}
