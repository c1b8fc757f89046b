package org.jobd.jsh.cli.slurm;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jobd.jsh.slurm.TaskLayout;

/**
 * Shares out each job's CPUs and GPUs among the steps that its script starts with srun. All of a
 * script's steps come to one daemon.
 */
final class Steps {
  /** An idle job's entry only holds the number of its next step, and the oldest are forgotten. */
  private static final int MAX_JOBS = 10_000;

  /** Whether a step takes the job's CPUs. */
  enum Sharing {
    /** It waits for CPUs that no other step has. */
    EXCLUSIVE,
    /** It must fit in the job, and takes none. */
    OVERLAP,
    /** It need not even fit. */
    OVERCOMMIT
  }

  /**
   * What a step asks for.
   *
   * @param hosts the job's hosts that it may use, in their order
   * @param gpusPerHost GPUs for all of a host's tasks together, unless each has its own
   */
  record Need(
      TaskLayout layout,
      List<String> hosts,
      int cpusPerTask,
      int gpusPerHost,
      int gpusPerTask,
      Sharing sharing) {}

  /**
   * What a step has on one host.
   *
   * @param gpus positions among the job's GPUs there
   */
  record Share(String host, int tasks, List<Integer> gpus) {}

  private final Map<String, Job> jobs = new LinkedHashMap<>();

  /**
   * Returns the job that an attempt's name stands for, with these CPUs by host and GPUs on each if
   * it is new.
   */
  Job job(String run, Map<String, Integer> cpus, int gpusPerHost) {
    if (jobs.size() >= MAX_JOBS) {
      jobs.entrySet().stream()
          .filter(job -> job.getValue().steps.isEmpty())
          .map(Map.Entry::getKey)
          .findFirst()
          .ifPresent(jobs::remove);
    }
    return jobs.computeIfAbsent(run, unused -> new Job(cpus, gpusPerHost));
  }

  /** A step that waits, until it has shares. */
  private static final class Step {
    final Need need;
    final BiConsumer<Integer, List<Share>> start;
    List<Share> shares = List.of();

    Step(Need need, BiConsumer<Integer, List<Share>> start) {
      this.need = need;
      this.start = start;
    }
  }

  /** One attempt at a detached task, and its steps. */
  static final class Job {
    private final Map<String, Integer> cpus;
    private final int gpusPerHost;
    private final Set<Step> steps = new LinkedHashSet<>();
    private int nextNumber;

    private Job(Map<String, Integer> cpus, int gpusPerHost) {
      this.cpus = cpus;
      this.gpusPerHost = gpusPerHost;
    }

    int nextNumber() {
      return nextNumber;
    }

    boolean couldEverRun(Need need) {
      return !place(need, List.of()).isEmpty();
    }

    /**
     * Starts a step with its number and its shares, once there is room. Returns what to run when it
     * has ended or been given up.
     */
    Runnable request(Need need, BiConsumer<Integer, List<Share>> start) {
      Step step = new Step(need, start);
      steps.add(step);
      tryToStart(step, sharesHeld());
      return () -> {
        steps.remove(step);
        startWaitingSteps();
      };
    }

    private void startWaitingSteps() {
      Set<Need> blocked = new HashSet<>();
      for (Step step : List.copyOf(steps)) {
        if (step.shares.isEmpty()
            && !blocked.contains(step.need)
            && !tryToStart(step, sharesHeld())) {
          blocked.add(step.need);
        }
      }
    }

    private List<Step> sharesHeld() {
      return steps.stream()
          .filter(step -> !step.shares.isEmpty() && step.need.sharing == Sharing.EXCLUSIVE)
          .toList();
    }

    private boolean tryToStart(Step step, List<Step> running) {
      step.shares = place(step.need, step.need.sharing == Sharing.EXCLUSIVE ? running : List.of());
      if (!step.shares.isEmpty()) {
        step.start.accept(nextNumber++, step.shares);
      }
      return !step.shares.isEmpty();
    }

    /**
     * Prefers the hosts where the least runs, and else those with the most room. Returns no shares
     * if the step does not fit.
     */
    private List<Share> place(Need need, List<Step> running) {
      Map<String, Room> rooms = new LinkedHashMap<>();
      need.hosts.forEach(host -> rooms.put(host, new Room(host)));
      running.forEach(
          step ->
              step.shares.stream()
                  .filter(share -> rooms.containsKey(share.host))
                  .forEach(share -> requireNonNull(rooms.get(share.host)).take(share, step.need)));
      for (Comparator<Room> order :
          List.<Comparator<Room>>of(
              Comparator.comparingInt(room -> room.usedCpus),
              Comparator.comparingInt(room -> -room.tasksThatFit(need)))) {
        Set<Room> chosen =
            rooms.values().stream()
                .filter(room -> room.tasksThatFit(need) > 0)
                .sorted(order)
                .limit(need.layout.maxHosts())
                .collect(toSet());
        if (chosen.size() >= need.layout.minHosts()
            && chosen.stream().mapToLong(room -> room.tasksThatFit(need)).sum()
                >= need.layout.tasks()) {
          return deal(need, rooms.values().stream().filter(chosen::contains).toList());
        }
      }
      return List.of();
    }

    /** Gives each host a task in turn, while it has room. */
    private List<Share> deal(Need need, List<Room> rooms) {
      int[] counts = new int[rooms.size()];
      for (int left = need.layout.tasks(), i = 0; left > 0; i = (i + 1) % counts.length) {
        if (counts[i] < rooms.get(i).tasksThatFit(need)) {
          counts[i]++;
          left--;
        }
      }
      return IntStream.range(0, counts.length)
          .mapToObj(i -> rooms.get(i).share(counts[i], need))
          .toList();
    }

    /** What other steps have taken of the job's CPUs and GPUs on one host. */
    private final class Room {
      final String host;
      final BitSet usedGpus = new BitSet();
      int usedCpus;

      Room(String host) {
        this.host = host;
      }

      void take(Share share, Need need) {
        usedCpus += share.tasks * need.cpusPerTask;
        share.gpus.forEach(usedGpus::set);
      }

      int tasksThatFit(Need need) {
        int freeGpus = gpusPerHost - usedGpus.cardinality();
        int tasks =
            need.sharing == Sharing.OVERCOMMIT
                ? need.layout.tasks()
                : (cpus.getOrDefault(host, 0) - usedCpus) / need.cpusPerTask;
        tasks = need.layout.perHost() > 0 ? Math.min(tasks, need.layout.perHost()) : tasks;
        return need.gpusPerTask > 0
            ? Math.min(tasks, freeGpus / need.gpusPerTask)
            : need.gpusPerHost > freeGpus ? 0 : tasks;
      }

      Share share(int tasks, Need need) {
        return new Share(
            host,
            tasks,
            IntStream.range(0, gpusPerHost)
                .filter(gpu -> !usedGpus.get(gpu))
                .limit(need.gpusPerTask > 0 ? (long) tasks * need.gpusPerTask : need.gpusPerHost)
                .boxed()
                .toList());
      }
    }
  }
}
