/**
 * The messages that daemons send each other, and the core's interface to the network. It may use
 * the model. How the messages become bytes is the business of the peer package.
 */
@NullMarked
package org.jobd.daemon.core.protocol;

import org.jspecify.annotations.NullMarked;
