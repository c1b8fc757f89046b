/**
 * The daemon's one thread, and sockets that never block it. Adapters build on this; it knows none
 * of them. Except where a method says otherwise, all of it must be called from that thread.
 */
@NullMarked
package org.jobd.daemon.io;

import org.jspecify.annotations.NullMarked;
