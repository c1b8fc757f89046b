/**
 * All deciding: who is up, which host a job should ask, and whose turn it is here.
 *
 * <p>Plain event handlers over one state, called from one thread. No I/O, no threads and no real
 * clock: time comes from a {@link org.jobd.daemon.model.Clock}, and effects leave through {@link
 * org.jobd.daemon.core.Node.Ports} and {@link
 * org.jobd.daemon.core.placement.PlacementRequest.Listener}. A job's streams never come here, and
 * its command is never kept here. {@link org.jobd.daemon.core.Node} is the way in.
 */
@NullMarked
package org.jobd.daemon.core;

import org.jspecify.annotations.NullMarked;
