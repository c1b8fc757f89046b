package org.jobd.daemon.core;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jobd.daemon.core.protocol.QueueTerm;

/**
 * What all controllers of a simulation have committed. A change is passed through Raft as its
 * number here and some padding, and every controller must apply the same changes in the same order.
 */
final class SimQueue {
  /** The jobs whose ids have been given to their users. */
  final Set<Long> acknowledged = new TreeSet<>();

  final SimTables committed = new SimTables();
  final Map<QueueTerm, String> leaders = new HashMap<>();
  int copiesInstalled;

  private final List<List<Consumer<SimTables>>> proposed = new ArrayList<>();
  private final List<Integer> sizes = new ArrayList<>();
  private final List<Integer> order = new ArrayList<>();
  private long lastJobNumber;

  long newJobNumber() {
    return ++lastJobNumber;
  }

  /** Now and then a change is so large that it takes hundreds of entries. */
  byte[] propose(List<Consumer<SimTables>> writes, Random random) {
    if (writes.isEmpty()) {
      return new byte[0];
    }
    int dice = random.nextInt(400);
    sizes.add(dice == 0 ? 700_000 : dice < 20 ? 9000 : Integer.BYTES);
    proposed.add(writes);
    return ByteBuffer.allocate(sizes.get(sizes.size() - 1)).putInt(proposed.size() - 1).array();
  }

  /** Checks a change that a controller applies after so many others. */
  void apply(Simulation simulation, int position, byte[] change) {
    int number = ByteBuffer.wrap(change).getInt();
    simulation.check(change.length == sizes.get(number), "a change arrives whole");
    if (position == order.size()) {
      order.add(number);
      proposed.get(number).forEach(write -> write.accept(committed));
    }
    simulation.check(number == order.get(position), "all controllers apply the same changes");
  }

  /** Returns the rows after the first so many changes. */
  SimTables tablesAfter(int changes) {
    SimTables tables = new SimTables();
    order
        .subList(0, changes)
        .forEach(number -> proposed.get(number).forEach(write -> write.accept(tables)));
    return tables;
  }

  int changes() {
    return order.size();
  }
}
