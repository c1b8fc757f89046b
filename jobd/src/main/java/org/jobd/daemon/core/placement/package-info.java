/**
 * The submitting host's half of scheduling: it chooses hosts, sends them tickets, and gives each
 * grant to a waiting job. Attached and detached jobs both get their hosts here. This package may
 * use the cluster package, the protocol and the model.
 */
@NullMarked
package org.jobd.daemon.core.placement;

import org.jspecify.annotations.NullMarked;
