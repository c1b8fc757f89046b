/**
 * Values that the core and the adapters both use: a host's settings and load, addresses and keys,
 * accounts, the clock's interface and the core's intervals. This package may use only the value
 * types of jsh, and does no I/O.
 */
@NullMarked
package org.jobd.daemon.model;

import org.jspecify.annotations.NullMarked;
