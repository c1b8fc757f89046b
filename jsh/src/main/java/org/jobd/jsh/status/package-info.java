/**
 * Values that say what has become of jobs, and the queries that ask for them. This package may use
 * the resource and process packages.
 */
@NullMarked
package org.jobd.jsh.status;

import org.jspecify.annotations.NullMarked;
