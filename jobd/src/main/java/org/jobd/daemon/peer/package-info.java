/**
 * Links between daemons: what is said on them, and who may open one. Each host dials each other,
 * and is the submitter on the links that it dialled. The transport is in {@code peer.ssh}.
 */
@NullMarked
package org.jobd.daemon.peer;

import org.jspecify.annotations.NullMarked;
