/**
 * The read-only web console, its JSON API and the metrics. It has its own threads, and gets all its
 * data from the event loop, through the same interface as jobctl. It does not depend on the core.
 */
@NullMarked
package org.jobd.daemon.web;

import org.jspecify.annotations.NullMarked;
