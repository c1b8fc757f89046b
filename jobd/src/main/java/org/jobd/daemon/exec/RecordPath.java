package org.jobd.daemon.exec;

import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.Encoder;
import org.jobd.jsh.wire.Message;

/**
 * Names the run record of the detached job that comes next. It has a frame of its own so that the
 * root monitor need not decode the submitter's fields to find it.
 */
public record RecordPath(Bytes path) implements Message {
  private static final int TYPE = 17;

  @Override
  public void encode(Encoder out) {
    out.u8(TYPE).bytes(path);
  }
}
