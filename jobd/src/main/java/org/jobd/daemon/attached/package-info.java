/**
 * Carries out the orders of attached jobs, and reports what happens to them as events. It may use
 * the launcher, stream, transfer and compile packages, and decides nothing itself.
 */
@NullMarked
package org.jobd.daemon.attached;

import org.jspecify.annotations.NullMarked;
