/**
 * Helpers with which jobd's subcommands find, start and stop a daemon from outside. This package
 * may use the configuration and the adapters, and runs only in the jobd command's own process.
 */
@NullMarked
package org.jobd.daemon.command.control;

import org.jspecify.annotations.NullMarked;
