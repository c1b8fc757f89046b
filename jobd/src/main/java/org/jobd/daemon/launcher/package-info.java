/**
 * The daemon's view of one launcher, and the builds that launchers run. It may use the core and the
 * event loop.
 */
@NullMarked
package org.jobd.daemon.launcher;

import org.jspecify.annotations.NullMarked;
