package org.jobd.jsh.wire;

import java.nio.ByteBuffer;
import java.util.List;

/** The content of one frame. */
public interface Message {
  /** Writes the type byte, then the fields. */
  void encode(Encoder out);

  /** Returns the whole frame, with its length in front. */
  default ByteBuffer toFrame() {
    Encoder out = new Encoder();
    encode(out);
    return out.toFrame();
  }

  /** Returns the same bytes in one buffer or two, which may share those of a stream. */
  default List<ByteBuffer> toPieces() {
    Encoder out = new Encoder();
    encode(out);
    return out.toPieces();
  }
}
