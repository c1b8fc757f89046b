/**
 * Finds, reads and checks a daemon's files, which docs/reference/configuration.md describes. It may
 * use the model, and the options of {@code jobctl submit} for templates. It does not know the core.
 */
@NullMarked
package org.jobd.daemon.config;

import org.jspecify.annotations.NullMarked;
