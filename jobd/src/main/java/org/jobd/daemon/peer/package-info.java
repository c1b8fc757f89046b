/**
 * Links between daemons: the frames on them, and who may open one. Each host dials each other host,
 * and is the submitter on the links that it dialled. It may use the core and the event loop. The
 * transport is in {@code peer.ssh}.
 */
@NullMarked
package org.jobd.daemon.peer;

import org.jspecify.annotations.NullMarked;
