package org.jobd.daemon.store;

import org.jobd.jsh.wire.BatchCodec;
import org.jobd.jsh.wire.Decoder;
import org.jobd.jsh.wire.MalformedFrameException;
import org.jobd.jsh.wire.Message;
import org.jobd.jsh.wire.QueryCodec;
import org.jobd.jsh.wire.SearchCodec;
import org.jobd.jsh.wire.SubmissionCodec;

/**
 * Encodes and decodes one transaction of the controllers' queue. Their logs store these, so a later
 * layout of any part needs a new version here.
 */
final class ChangeCodec {
  private static final int VERSION = 1;

  private ChangeCodec() {}

  /** Returns no bytes if nothing changes. */
  static byte[] encode(PendingWrites changes) {
    return changes.isEmpty()
        ? new byte[0]
        : Message.toBytes(
            out ->
                out.u8(VERSION)
                    .list(
                        changes.submissions.entrySet(),
                        (to, job) -> SubmissionCodec.write(to.u64(job.getKey()), job.getValue()))
                    .list(
                        changes.jobs.values(),
                        (to, row) -> {
                          QueryCodec.write(to, row.status());
                          BatchCodec.write(to, row.controls());
                        })
                    .list(
                        changes.tasks.entrySet(),
                        (to, task) ->
                            QueryCodec.write(to.u64(task.getKey().job()), task.getValue()))
                    .list(
                        changes.attempts,
                        (to, attempt) ->
                            SearchCodec.write(to.u64(attempt.job()), attempt.status())));
  }

  static PendingWrites decode(byte[] change) {
    return change.length == 0 ? new PendingWrites() : Decoder.decode(change, ChangeCodec::changes);
  }

  private static PendingWrites changes(Decoder in) {
    int version = in.u8();
    if (version != VERSION) {
      throw new MalformedFrameException(
          "a change is of version " + version + ", from a later release");
    }
    PendingWrites changes = new PendingWrites();
    for (int left = in.u32(); left > 0; left--) {
      changes.submissions.put(in.u64(), SubmissionCodec.submission(in));
    }
    for (int left = in.u32(); left > 0; left--) {
      changes.put(QueryCodec.job(in), BatchCodec.controls(in));
    }
    for (int left = in.u32(); left > 0; left--) {
      changes.put(in.u64(), QueryCodec.task(in));
    }
    for (int left = in.u32(); left > 0; left--) {
      changes.attempts.add(new PendingWrites.Attempt(in.u64(), SearchCodec.attempt(in)));
    }
    return changes;
  }
}
