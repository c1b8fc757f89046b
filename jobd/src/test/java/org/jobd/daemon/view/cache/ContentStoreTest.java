package org.jobd.daemon.view.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jobd.daemon.view.tree.ViewExitException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ContentStoreTest {
  @TempDir Path root;

  private ContentStore open(long limitBytes) {
    ContentStore store = new ContentStore(root);
    store.setLimit(limitBytes);
    return store;
  }

  private static ContentStore.Key key(ContentStore store, long version) {
    return new ContentStore.Key(store.folderFor("a", "../ann"), version);
  }

  private static void put(ContentStore store, long version, boolean secret) throws Exception {
    try (ContentStore.Writer writer = store.create(key(store, version), "/f", 5000, secret)) {
      writer.append(ByteBuffer.wrap(Long.toString(version).repeat(5000).getBytes(UTF_8)));
      writer.finish();
    }
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> all = Files.walk(root)) {
      return all.filter(Files::isRegularFile).toList();
    }
  }

  @Test
  void theFileThatWasUsedLongestAgoMakesRoom() throws Exception {
    ContentStore store = open(10_000);
    put(store, 1, false);
    put(store, 2, false);
    ByteBuffer read = ByteBuffer.allocate(10);
    assertThat(store.read(key(store, 1), 4997, read)).isTrue();
    assertThat(UTF_8.decode(read.flip()).toString()).isEqualTo("111");
    put(store, 3, false);
    assertThat(store.has(key(store, 1))).isTrue();
    assertThat(store.has(key(store, 2))).isFalse();
    assertThat(files()).hasSize(2);
  }

  @Test
  void aFileOverTheLimitIsRefusedAndEvictsNothing() throws Exception {
    ContentStore store = open(10_000);
    put(store, 1, false);
    assertThatThrownBy(() -> store.create(key(store, 2), "/big", 10_001, false))
        .isInstanceOf(ViewExitException.class);
    assertThat(store.has(key(store, 1))).isTrue();
  }

  @Test
  void aLaterDaemonKeepsOnlyWholeFilesThatAreNoSecret() throws Exception {
    ContentStore first = open(100_000);
    put(first, 1, false);
    Files.write(files().get(0), new byte[5000]); // as a power cut can leave it
    put(first, 2, false);
    put(first, 3, true);
    ContentStore second = open(100_000);
    assertThat(second.has(key(second, 1))).isFalse();
    assertThat(second.has(key(second, 2))).isTrue();
    assertThat(files()).hasSize(1);
  }
}
