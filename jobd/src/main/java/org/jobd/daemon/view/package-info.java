/**
 * The executing host's side of views: it serves each job its caller's files through FUSE, and sends
 * back what the job has changed. It may use its sub-packages, FUSE, admission and the event loop.
 *
 * <p>{@link org.jobd.daemon.view.Views} and {@link org.jobd.daemon.view.ViewJob} belong to the
 * event loop. All else may wait for the disk, and so runs on the threads of a mount, under that
 * mount's lock. The loop never takes that lock.
 */
@NullMarked
package org.jobd.daemon.view;

import org.jspecify.annotations.NullMarked;
