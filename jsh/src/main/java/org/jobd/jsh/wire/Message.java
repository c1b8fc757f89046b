package org.jobd.jsh.wire;

import java.nio.ByteBuffer;
import java.util.List;

/** The content of one frame. */
public interface Message {
  /** Writes the type byte, then the fields. */
  void encode(Encoder out);

  /** Returns a message's content, as {@link Decoder#decode} takes it. */
  static byte[] toBytes(Message message) {
    ByteBuffer frame = message.toFrame();
    byte[] content = new byte[frame.remaining() - Integer.BYTES];
    frame.get(Integer.BYTES, content);
    return content;
  }

  /** Returns the whole frame, with its length in front. */
  default ByteBuffer toFrame() {
    Encoder out = new Encoder();
    encode(out);
    return out.toFrame();
  }

  /** Returns the frame in one or two buffers. A second buffer shares the message's data. */
  default List<ByteBuffer> toBuffers() {
    Encoder out = new Encoder();
    encode(out);
    return out.toBuffers();
  }
}
