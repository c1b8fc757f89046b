/**
 * Writes tables for people and JSON for programs, about jobs and builds. This package may use the
 * packages of values.
 */
@NullMarked
package org.jobd.jsh.report;

import org.jspecify.annotations.NullMarked;
