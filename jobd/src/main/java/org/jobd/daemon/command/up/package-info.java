/**
 * The three kinds of cluster that {@code jobd up} starts: on this machine, over ssh, and in a Slurm
 * job. This package may use the control package and the configuration.
 */
@NullMarked
package org.jobd.daemon.command.up;

import org.jspecify.annotations.NullMarked;
