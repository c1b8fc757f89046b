/**
 * jsh's support for GNU Make: how jmake starts make, what jsh.mk passes on, and which recipes are
 * recursive. This package may use the shell and caller packages.
 */
@NullMarked
package org.jobd.jsh.make;

import org.jspecify.annotations.NullMarked;
