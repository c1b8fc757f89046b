/**
 * Frames and the messages in them, between a launcher and its daemon and between a submitter and
 * its job. See docs/protocol.md. The C side of each message is in launcher.h or spawn.h.
 */
@NullMarked
package org.jobd.jsh.wire;

import org.jspecify.annotations.NullMarked;
