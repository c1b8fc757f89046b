/**
 * Carries out the orders of attached jobs, and reports the results to the core as events. It may
 * use the launcher, stream, transfer and compile packages, and makes no decisions itself.
 */
@NullMarked
package org.jobd.daemon.attached;

import org.jspecify.annotations.NullMarked;
