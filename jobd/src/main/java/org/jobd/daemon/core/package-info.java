/**
 * The core makes all of the daemon's decisions: which hosts are up, which host a job should ask,
 * and whose turn it is here. {@link org.jobd.daemon.core.Node} joins its sub-packages.
 *
 * <p>The core is plain event handlers over one state, called from one thread. It has no I/O, no
 * threads and no real clock, so that a simulation can drive it: time comes from a {@link
 * org.jobd.daemon.model.Clock}, and effects leave through {@link org.jobd.daemon.core.Node.Ports}
 * and the orders of attached jobs. It may use the model and jsh's values, and no adapter.
 */
@NullMarked
package org.jobd.daemon.core;

import org.jspecify.annotations.NullMarked;
