/**
 * Attached jobs: the jobs that a caller, such as {@code jsh}, waits for. {@link
 * org.jobd.daemon.core.attached.AttachedTask} is the state machine of a job on one host at a time.
 * It takes events and returns orders, which adapters carry out. {@link
 * org.jobd.daemon.core.attached.AttachedJob} joins one such machine, or one for each host of {@code
 * --all}, to placement and to history.
 *
 * <p>This package may use placement, the cluster package, the protocol and the model. A job's
 * streams and files never come here.
 */
@NullMarked
package org.jobd.daemon.core.attached;

import org.jspecify.annotations.NullMarked;
