/**
 * The read-only console, its JSON and the metrics. It has threads of its own, and asks the loop for
 * all that it shows.
 */
@NullMarked
package org.jobd.daemon.web;

import org.jspecify.annotations.NullMarked;
