package org.jobd.jsh.job;

import java.util.List;
import org.jobd.jsh.text.Bytes;

/**
 * What a job has read and changed in its view.
 *
 * @param readSet each path that the job looked up, with the version that it saw, in the encoding
 *     that the launcher checks
 */
public record ViewChanges(Bytes readSet, List<FileChange> changes) {}
