package org.jobd.jsh.status;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;

/**
 * The numeric ids of jobs from sbatch. Scripts use them as seeds, so they fit in a signed 32-bit
 * number. Each host has a block of them, and no host's own job numbers lie in their range.
 */
public final class SlurmIds {
  public static final long FIRST = 1_000_000_000;
  public static final int BLOCK_SIZE = 1_000_000;
  private static final int BLOCKS = 1147;
  public static final long END = FIRST + (long) BLOCKS * BLOCK_SIZE;

  private SlurmIds() {}

  public static boolean contains(long number) {
    return number >= FIRST && number < END;
  }

  public static long blockOf(long id) {
    return id - id % BLOCK_SIZE;
  }

  /**
   * Returns the first id of each host's block, which follows from its name. If two names want one
   * block, the later in the alphabet takes the next free one. Hosts past the last block get none.
   */
  public static Map<String, Long> blocks(Collection<String> hosts) {
    Map<String, Long> blocks = new HashMap<>();
    BitSet taken = new BitSet(BLOCKS);
    List<String> displaced = new ArrayList<>();
    for (String host : new TreeSet<>(hosts)) {
      if (taken.get(wantedBlock(host))) {
        displaced.add(host);
      } else {
        take(host, wantedBlock(host), taken, blocks);
      }
    }
    for (String host : displaced) {
      int next = taken.nextClearBit(wantedBlock(host));
      int block = next < BLOCKS ? next : taken.nextClearBit(0);
      if (block < BLOCKS) {
        take(host, block, taken, blocks);
      }
    }
    return blocks;
  }

  /** Returns the first id of the controllers' block, which is the last that no host has. */
  public static OptionalLong controllersBlock(Collection<String> hosts) {
    Set<Long> taken = Set.copyOf(blocks(hosts).values());
    return LongStream.iterate(
            END - BLOCK_SIZE, block -> block >= FIRST, block -> block - BLOCK_SIZE)
        .filter(block -> !taken.contains(block))
        .findFirst();
  }

  private static int wantedBlock(String host) {
    return Math.floorMod(host.hashCode(), BLOCKS);
  }

  private static void take(String host, int block, BitSet taken, Map<String, Long> blocks) {
    taken.set(block);
    blocks.put(host, FIRST + (long) block * BLOCK_SIZE);
  }
}
