/** Runs jobs on this host, through jobd-spawn and its supervisors. */
@NullMarked
package org.jobd.daemon.exec;

import org.jspecify.annotations.NullMarked;
