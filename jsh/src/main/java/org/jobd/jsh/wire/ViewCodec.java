package org.jobd.jsh.wire;

import org.jobd.jsh.job.FileChange;
import org.jobd.jsh.job.ViewChanges;

/** Encodes and decodes the values that the messages about views carry. */
final class ViewCodec {
  /** A file may need a link, a rename, a mode and a time, and its old version a removal. */
  private static final int MAX_CHANGES = 5 * FileChange.MAX_FILES;

  private ViewCodec() {}

  static void write(Encoder out, ViewChanges view) {
    out.bytes(view.readSet())
        .list(
            view.changes(),
            (to, change) ->
                to.choice(change.action())
                    .u32(change.temporary())
                    .bytes(change.path())
                    .bytes(change.other())
                    .u64(change.value()));
  }

  static ViewChanges changes(Decoder in) {
    return new ViewChanges(
        in.bytes(),
        in.list(
            MAX_CHANGES,
            from ->
                new FileChange(
                    from.choice(FileChange.Action.values()),
                    from.u32(),
                    from.path(),
                    from.path(),
                    from.i64())));
  }
}
