package org.jobd.daemon.peer;

import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.Encoder;
import org.jobd.jsh.wire.MalformedFrameException;

/**
 * The first frame in each direction of a link. Its type and version fields must keep their position
 * in every protocol version.
 *
 * @param system whether the sender is a system daemon
 */
record LinkHello(String name, boolean system) implements SubmitterFrame, ExecutorFrame {
  static final int VERSION = 3;

  @Override
  public void encode(Encoder out) {
    out.u8(0).u32(VERSION).text(name).flag(system);
  }

  static LinkHello decode(Decoder in) {
    int version = in.u32();
    if (version != VERSION) {
      throw new MalformedFrameException(
          "it speaks protocol version "
              + version
              + " and this host "
              + VERSION
              + "; install one release on both");
    }
    return new LinkHello(HostNames.normalize(in.text()), in.flag());
  }
}
