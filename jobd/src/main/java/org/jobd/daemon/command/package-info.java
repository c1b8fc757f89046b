/** The jobd command: setting up, starting and stopping daemons. */
@NullMarked
package org.jobd.daemon.command;

import org.jspecify.annotations.NullMarked;
