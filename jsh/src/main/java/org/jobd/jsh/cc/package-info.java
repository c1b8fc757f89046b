/**
 * Reads calls of C and C++ compilers, to tell which of them give the same object on another host.
 * It may use the shell and caller packages.
 */
@NullMarked
package org.jobd.jsh.cc;

import org.jspecify.annotations.NullMarked;
