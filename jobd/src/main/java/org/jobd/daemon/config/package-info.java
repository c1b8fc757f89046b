/** A daemon's files: where they are, and reading and checking them. See docs/configuration.md. */
@NullMarked
package org.jobd.daemon.config;

import org.jspecify.annotations.NullMarked;
