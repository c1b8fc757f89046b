package org.jobd.daemon.core.protocol;

import java.util.List;
import org.jobd.jsh.process.Directory;

/**
 * A host's promise to start a job on one of our tickets.
 *
 * @param checks the directories that the host must find before it starts the job; none if the job
 *     is to be shipped
 * @param cachesNames the host is not this one, and one of the two sees a directory of the job
 *     through a mount that caches names
 */
public record Grant(String host, long ticket, List<Directory> checks, boolean cachesNames) {}
