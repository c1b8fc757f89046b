/**
 * Parses calls of C and C++ compilers, to tell which calls give the same object file on another
 * host. This package may use the shell and caller packages.
 */
@NullMarked
package org.jobd.jsh.cc;

import org.jspecify.annotations.NullMarked;
