/**
 * Wires over Apache MINA SSHD. Each link is one SSH session with one channel of jobd's own type.
 *
 * <p>MINA does the protocol and the cryptography, but not the I/O: its sessions are fed from the
 * daemon's event loop, so a message wakes one thread and not two. Nothing is left to MINA's
 * defaults, which trust any server, read the user's own SSH files and offer shells and forwarding.
 */
@NullMarked
package org.jobd.daemon.peer.ssh;

import org.jspecify.annotations.NullMarked;
