package org.jobd.daemon.web;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Shares each answer among all who ask for it for a while, so that more viewers do not cause more
 * searches. An answer that took long to make is kept longer.
 */
final class AnswerCache {
  static final int MAX_PENDING = 64;
  static final int MAX_BYTES = 8 << 20;
  static final long MIN_KEEP_MILLIS = 1200;
  static final long MAX_KEEP_MILLIS = 5000;

  /** An answer is kept for this many times the time that it took. */
  private static final int KEEP_FACTOR = 50;

  /** What an entry takes besides its key and its answer. */
  private static final int ENTRY_BYTES = 200;

  @SuppressWarnings("ArrayRecordComponent") // Entries are never compared.
  private record Kept(byte[] answer, long expiryMillis) {}

  private final LongSupplier clock;
  private final Map<String, CompletableFuture<byte[]>> pending = new LinkedHashMap<>();
  private final Map<String, Kept> kept = new LinkedHashMap<>();

  AnswerCache(LongSupplier clock) {
    this.clock = clock;
  }

  /** The caller may complete the future, as with a timeout, without harm to others. */
  synchronized CompletableFuture<byte[]> get(String key, Supplier<CompletableFuture<byte[]>> make) {
    long now = clock.getAsLong();
    kept.values().removeIf(entry -> entry.expiryMillis <= now);
    Kept found = kept.get(key);
    if (found != null) {
      return CompletableFuture.completedFuture(found.answer);
    }
    CompletableFuture<byte[]> answer = pending.get(key);
    if (answer != null) {
      return answer.copy();
    }
    if (pending.size() >= MAX_PENDING) {
      return CompletableFuture.failedFuture(new RejectedExecutionException("too many searches"));
    }
    answer = make.get();
    pending.put(key, answer);
    return answer.whenComplete((bytes, failure) -> finish(key, bytes, now)).copy();
  }

  private synchronized void finish(String key, byte @Nullable [] answer, long startMillis) {
    pending.remove(key);
    if (answer == null) {
      return;
    }
    long now = clock.getAsLong();
    long keepMillis =
        Math.max(MIN_KEEP_MILLIS, Math.min(MAX_KEEP_MILLIS, KEEP_FACTOR * (now - startMillis)));
    kept.put(key, new Kept(answer, now + keepMillis));
    while (sizeBytes() > MAX_BYTES) {
      kept.remove(kept.keySet().iterator().next());
    }
  }

  private long sizeBytes() {
    return kept.entrySet().stream()
        .mapToLong(entry -> ENTRY_BYTES + entry.getKey().length() + entry.getValue().answer.length)
        .sum();
  }
}
