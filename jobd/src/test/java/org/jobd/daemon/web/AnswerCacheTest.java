package org.jobd.daemon.web;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class AnswerCacheTest {
  private long now;
  private final AnswerCache cache = new AnswerCache(() -> now);
  private final List<CompletableFuture<byte[]>> searches = new ArrayList<>();

  private CompletableFuture<byte[]> ask(String key) {
    return cache.get(
        key,
        () -> {
          searches.add(new CompletableFuture<>());
          return searches.get(searches.size() - 1);
        });
  }

  @Test
  void viewersShareOneSearchAndASlowOneIsKeptLonger() {
    assertThat(ask("a").cancel(false)).isTrue();
    CompletableFuture<byte[]> second = ask("a");
    now += 500;
    searches.get(0).complete(new byte[3]);
    assertThat(second.join()).hasSize(3);
    now += AnswerCache.MAX_KEEP_MILLIS - 1;
    assertThat(ask("a")).isCompleted();
    now++;
    assertThat(ask("a")).isNotDone();
    searches.get(1).complete(new byte[3]);
    now += AnswerCache.MIN_KEEP_MILLIS;
    assertThat(ask("a")).isNotDone();
  }

  @Test
  void aFailureIsNotKept() {
    CompletableFuture<byte[]> first = ask("a");
    searches.get(0).completeExceptionally(new IllegalStateException());
    assertThat(first).isCompletedExceptionally();
    assertThat(ask("a")).isNotDone();
  }

  @Test
  void searchesAndAnswersAreBounded() {
    for (int n = 0; n < AnswerCache.MAX_PENDING; n++) {
      assertThat(ask("key" + n)).isNotDone();
    }
    assertThat(ask("one more")).isCompletedExceptionally();
    searches.forEach(search -> search.complete(new byte[AnswerCache.MAX_BYTES / 10]));
    assertThat(ask("key" + (AnswerCache.MAX_PENDING - 9))).isCompleted();
    assertThat(ask("key" + (AnswerCache.MAX_PENDING - 10))).isNotDone();
  }
}
