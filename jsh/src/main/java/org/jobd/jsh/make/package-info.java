/**
 * What jsh knows of GNU Make: how jmake starts it, what jsh.mk passes on, and which recipes are
 * recursive. It may use the shell and caller packages.
 */
@NullMarked
package org.jobd.jsh.make;

import org.jspecify.annotations.NullMarked;
