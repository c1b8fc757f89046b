/**
 * The services of whoever keeps jobs, which is a host for its own and the leading controller for
 * the queue's: accepting, finding, listing and controlling them. It may use the core and the store.
 */
@NullMarked
package org.jobd.daemon.service.keeper;

import org.jspecify.annotations.NullMarked;
