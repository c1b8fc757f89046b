/**
 * Links between daemons: the frames that they carry, and which hosts may open one. A host is the
 * submitter on the links that it dialled, and the executor on those that it accepted. This package
 * may use the core and the event loop. The transport is in {@code peer.ssh}.
 */
@NullMarked
package org.jobd.daemon.peer;

import org.jspecify.annotations.NullMarked;
