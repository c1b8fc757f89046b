/**
 * What a daemon keeps in its state folder: jobs.db, the job numbers and the lock. This package
 * implements the core's storage interfaces, and may use the event loop.
 */
@NullMarked
package org.jobd.daemon.store;

import org.jspecify.annotations.NullMarked;
