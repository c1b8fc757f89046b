/**
 * The messages that daemons send each other, and the core's interface to the network. This package
 * may use the model. The peer package encodes the messages as bytes.
 */
@NullMarked
package org.jobd.daemon.core.protocol;

import org.jspecify.annotations.NullMarked;
