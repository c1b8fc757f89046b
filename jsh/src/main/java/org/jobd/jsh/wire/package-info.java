/**
 * Frames and the messages in them, between a launcher and its daemon and between a submitting host
 * and a job's supervisor. See docs/protocol.md. The C side of each message is in launcher.h or
 * root.h.
 */
@NullMarked
package org.jobd.jsh.wire;

import org.jspecify.annotations.NullMarked;
