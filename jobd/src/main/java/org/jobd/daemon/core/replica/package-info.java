/**
 * A controller's copy of the queue, kept equal to the others' by MicroRaft. The queue's changes are
 * opaque bytes here.
 *
 * <p>Raft must wait for the disk, so this part of the core runs on a thread of its own and shares
 * no state with the rest. Like the rest it gets its clock, scheduler, network and disk from
 * outside, and runs unchanged in the simulation. This package may use the cluster package and the
 * protocol.
 */
@NullMarked
package org.jobd.daemon.core.replica;

import org.jspecify.annotations.NullMarked;
