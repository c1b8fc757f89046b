/**
 * Runs jobs on this host, through jobd-spawn and its supervisors, and keeps the records of detached
 * runs. This package may use views, admission and the event loop.
 */
@NullMarked
package org.jobd.daemon.exec;

import org.jspecify.annotations.NullMarked;
