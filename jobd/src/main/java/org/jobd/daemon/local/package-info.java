/**
 * The Unix socket: it accepts launchers, and hands each to the command that it carries. It may use
 * every package that serves a launcher.
 */
@NullMarked
package org.jobd.daemon.local;

import org.jspecify.annotations.NullMarked;
