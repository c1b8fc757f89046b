/**
 * One job's picture of its caller's files: what it has looked up, what it has changed, and the
 * rules for what it may change. It may use the values of jsh and of FUSE. Names and paths are
 * bytes, held as Latin-1 strings. Nothing here is thread-safe.
 */
@NullMarked
package org.jobd.daemon.view.tree;

import org.jspecify.annotations.NullMarked;
