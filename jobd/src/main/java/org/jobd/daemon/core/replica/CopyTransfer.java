package org.jobd.daemon.core.replica;

import java.io.IOException;
import java.util.Optional;
import java.util.Random;
import java.util.function.BiConsumer;
import org.jobd.daemon.core.protocol.ReplicaState;
import org.jobd.daemon.model.Clock;
import org.jobd.jsh.text.Bytes;

/**
 * Brings a controller that is too far behind for the log a copy of another's jobs.
 *
 * <p>MicroRaft's own transfer wants each snapshot in memory, cut into chunks when it is taken. Here
 * a copy is made only when someone needs one, and the leader's snapshot is kept from MicroRaft
 * until the jobs have arrived. The leader offers it again every second or two, which retries a lost
 * request.
 */
final class CopyTransfer {
  private static final int PIECE_BYTES = 64 << 10;
  private static final long STALLED_MILLIS = 1000;
  private static final long KEEP_COPY_MILLIS = 60_000;

  private record Offer(long id, QueueStorage.Copy copy, long usedMillis) {}

  private record Download(ReplicaState.Member source, Envelope.FetchCopy next, long askedMillis) {}

  private final QueueStorage queue;
  private final Clock clock;
  private final Random random;
  private final BiConsumer<ReplicaState.Member, Envelope.Body> send;
  private Optional<Offer> offer = Optional.empty();
  private boolean isCopying;
  private Optional<Download> download = Optional.empty();

  CopyTransfer(
      QueueStorage queue,
      Clock clock,
      Random random,
      BiConsumer<ReplicaState.Member, Envelope.Body> send) {
    this.queue = queue;
    this.clock = clock;
    this.random = random;
    this.send = send;
  }

  /**
   * Returns whether the jobs here hold an entry. If not, a copy is on its way when this returns.
   */
  boolean holdsOrFetches(long index, ReplicaState.Member source) {
    if (queue.appliedIndex() >= index) {
      return true;
    }
    if (download.isEmpty() || !download.get().source.equals(source)) {
      ask(source, new Envelope.FetchCopy(index, 0, 0));
    } else if (clock.millis() - download.get().askedMillis >= STALLED_MILLIS) {
      ask(source, download.get().next);
    }
    return false;
  }

  private void ask(ReplicaState.Member source, Envelope.FetchCopy fetch) {
    download = Optional.of(new Download(source, fetch, clock.millis()));
    send.accept(source, fetch);
  }

  void received(ReplicaState.Member source, Envelope.CopyPiece piece) throws IOException {
    if (download.isEmpty() || !download.get().source.equals(source)) {
      return;
    }
    Envelope.FetchCopy asked = download.get().next;
    if (piece.offset() != (piece.copyId() == asked.copyId() ? asked.offset() : 0)) {
      return;
    }
    queue.receiveCopy(piece.offset(), piece.data().toArray());
    long offset = piece.offset() + piece.data().latin1().length();
    if (offset < piece.copy().sizeBytes()) {
      ask(source, new Envelope.FetchCopy(asked.neededIndex(), piece.copyId(), offset));
      return;
    }
    download = Optional.empty();
    if (piece.copy().index() > queue.appliedIndex()) {
      queue.installCopy();
    }
  }

  void serve(ReplicaState.Member member, Envelope.FetchCopy fetch) throws IOException {
    if (offer.isPresent() && offer.get().copy.index() >= fetch.neededIndex()) {
      Offer ready = new Offer(offer.get().id, offer.get().copy, clock.millis());
      offer = Optional.of(ready);
      long offset = ready.id == fetch.copyId() ? fetch.offset() : 0;
      send.accept(
          member,
          new Envelope.CopyPiece(
              ready.id, ready.copy, offset, Bytes.of(queue.readCopy(offset, PIECE_BYTES))));
    } else if (!isCopying) {
      isCopying = true;
      offer = Optional.empty();
      queue.makeCopy(
          made -> {
            isCopying = false;
            offer = made.map(copy -> new Offer(random.nextLong(), copy, clock.millis()));
          });
    }
  }

  void tick() throws IOException {
    if (offer.isPresent() && clock.millis() - offer.get().usedMillis >= KEEP_COPY_MILLIS) {
      offer = Optional.empty();
      queue.deleteCopy();
    }
  }
}
