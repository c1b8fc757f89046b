/**
 * Finds, reads and checks a daemon's files, which docs/reference/configuration.md describes. This
 * package may use the model, and the options of {@code jobctl submit} for templates. It must not
 * use the core.
 */
@NullMarked
package org.jobd.daemon.config;

import org.jspecify.annotations.NullMarked;
