/**
 * The daemon's event loop, with non-blocking sockets and other helpers. The adapters build on this
 * package, and it depends on none of them. Unless a method says otherwise, call it only from the
 * event loop's thread.
 */
@NullMarked
package org.jobd.daemon.io;

import org.jspecify.annotations.NullMarked;
