/**
 * The read-only console, its JSON and the metrics. It has threads of its own, and gets all that it
 * shows from the event loop, through the same interface as jobctl. It does not know the core.
 */
@NullMarked
package org.jobd.daemon.web;

import org.jspecify.annotations.NullMarked;
