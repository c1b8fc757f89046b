/**
 * Carries an attached job's stdin and output between its launcher and its hosts, within bounded
 * windows. It may use the launcher package, and decides nothing about the job.
 */
@NullMarked
package org.jobd.daemon.stream;

import org.jspecify.annotations.NullMarked;
