/**
 * The server side of the Unix socket: accepts launchers, and runs the command that each one sends.
 * It may use every package that serves a launcher.
 */
@NullMarked
package org.jobd.daemon.local;

import org.jspecify.annotations.NullMarked;
