package org.jobd.jsh.job;

import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobd.jsh.resource.Constraints;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Bytes;

/**
 * The part of a detached job that the scheduler needs. The {@link BatchCommand} stays on disk until
 * a task starts. A task's <em>ordinal</em> is its position among the job's tasks, from 0.
 *
 * @param everyHost the job has one task for each host in its constraints
 * @param hasEpilog a {@code --then} line runs on the submitting host once the tasks have ended
 * @param commandBytes the size of the {@link BatchCommand}, which is sent at each start
 * @param parts the named tasks of a job file, each after those that it waits for; otherwise none
 * @param skipped the ordinals that a retry leaves out
 */
public record BatchSpec(
    String name,
    Constraints constraints,
    ArraySpec array,
    boolean everyHost,
    int retries,
    boolean hasEpilog,
    int commandBytes,
    List<Part> parts,
    BitSet skipped,
    Optional<SlurmJob> slurm) {
  public static final int MAX_PARTS = 1000;

  /**
   * A task or an array of a job file.
   *
   * @param after the positions of the parts that must succeed first
   */
  public record Part(
      String name, Constraints constraints, ArraySpec array, int retries, List<Integer> after) {
    public int tasks() {
      return Math.max(1, array.count());
    }
  }

  /** A task's part, that part's position, and the task's own position within it. */
  public record Place(Part part, int position, int offset) {
    /** Returns the task's index, if its part is an array. */
    public Optional<String> index() {
      return part.array.isArray()
          ? Optional.of(Integer.toString(part.array.index(offset)))
          : Optional.empty();
    }
  }

  /** Creates the spec of a job that is from no job file, no retry and no Slurm script. */
  public BatchSpec(
      String name,
      Constraints constraints,
      ArraySpec array,
      boolean everyHost,
      int retries,
      boolean hasEpilog,
      int commandBytes) {
    this(
        name,
        constraints,
        array,
        everyHost,
        retries,
        hasEpilog,
        commandBytes,
        List.of(),
        new BitSet(0),
        Optional.empty());
  }

  public BatchSpec with(List<Part> otherParts, BitSet otherSkipped, Optional<SlurmJob> otherSlurm) {
    return new BatchSpec(
        name,
        constraints,
        array,
        everyHost,
        retries,
        hasEpilog,
        commandBytes,
        otherParts,
        otherSkipped,
        otherSlurm);
  }

  /** Returns the spec with a change to the constraints of the job and of each of its parts. */
  public BatchSpec withConstraints(UnaryOperator<Constraints> change) {
    return new BatchSpec(
        name,
        change.apply(constraints),
        array,
        everyHost,
        retries,
        hasEpilog,
        commandBytes,
        parts.stream()
            .map(
                part ->
                    new Part(
                        part.name,
                        change.apply(part.constraints),
                        part.array,
                        part.retries,
                        part.after))
            .toList(),
        skipped,
        slurm);
  }

  public BatchSpec withoutEpilog() {
    return new BatchSpec(
        name, constraints, array, everyHost, retries, false, commandBytes, parts, skipped, slurm);
  }

  /** Returns the job's parts, after the job as a whole. */
  public Stream<Part> wholeAndParts() {
    return Stream.concat(Stream.of(asPart()), parts.stream());
  }

  /** Returns the number of ordinals, the skipped ones included. */
  public int tasks() {
    if (!parts.isEmpty()) {
      return parts.stream().mapToInt(Part::tasks).sum();
    }
    return everyHost ? constraints.hosts().size() : Math.max(1, array.count());
  }

  /** Returns the whole job as one part with no name. */
  public Part asPart() {
    return new Part("", constraints, array, retries, List.of());
  }

  public Place placeOf(int ordinal) {
    int offset = ordinal;
    for (int position = 0; position < parts.size(); offset -= parts.get(position++).tasks()) {
      if (offset < parts.get(position).tasks()) {
        return new Place(parts.get(position), position, offset);
      }
    }
    return new Place(asPart(), 0, ordinal);
  }

  /** Returns the position of a task's own word among the {@link BatchCommand#lastArguments}. */
  public int argumentPosition(int ordinal) {
    return parts.isEmpty() ? ordinal : placeOf(ordinal).position();
  }

  /** Returns the {@link TaskStatus#label} of a task other than the epilog. */
  public String label(int ordinal) {
    if (everyHost) {
      return List.copyOf(constraints.hosts()).get(ordinal);
    }
    Place place = placeOf(ordinal);
    String part = place.part.name;
    return place.index().map(index -> part.isEmpty() ? index : part + "_" + index).orElse(part);
  }

  /** Returns the ordinals that a {@link JobId#task} names, which may be none. */
  public BitSet select(String task) {
    BitSet selected = new BitSet();
    if (task.isEmpty()) {
      selected.set(0, tasks());
    } else if (everyHost) {
      List<String> hosts = List.copyOf(constraints.hosts());
      IntStream.range(0, hosts.size())
          .filter(i -> hosts.get(i).equalsIgnoreCase(task))
          .forEach(selected::set);
    } else if (parts.isEmpty()) {
      selectIndices(array, task, 0, selected);
    }
    int first = 0;
    for (Part part : parts) {
      if (task.equals(part.name)) {
        selected.set(first, first + part.tasks());
      } else if (task.startsWith(part.name + "_")) {
        selectIndices(part.array, task.substring(part.name.length() + 1), first, selected);
      }
      first += part.tasks();
    }
    selected.andNot(skipped);
    return selected;
  }

  private static void selectIndices(ArraySpec array, String list, int first, BitSet selected) {
    ArraySpec wanted;
    try {
      wanted = ArraySpec.parse(list.replaceFirst("^\\[(.*)]$", "$1"));
    } catch (IllegalArgumentException namesNoIndex) {
      return;
    }
    wanted
        .indices()
        .forEach(index -> array.ordinalOf(index).ifPresent(offset -> selected.set(first + offset)));
  }

  public OptionalLong slurmId() {
    return slurm.map(SlurmJob::id).orElse(OptionalLong.empty());
  }

  /** Returns the id that Slurm's commands show for the job with this id. */
  public String slurmJobId(String id) {
    return slurmId().isPresent() ? Long.toString(slurmId().getAsLong()) : id;
  }

  /** As in Slurm, each task of an array has an id of its own, and the last has the array's. */
  public String slurmTaskId(String id, int ordinal) {
    if (slurmId().isEmpty()) {
      return array.isArray() && ordinal < tasks() ? id + "_" + label(ordinal) : id;
    }
    return Long.toString(slurmId().getAsLong() + (ordinal < tasks() - 1 ? ordinal + 1 : 0));
  }

  /** Returns the {@link JobId#task} that one of the job's Slurm ids stands for. */
  public String taskOfSlurmId(long id) {
    long offset = id - slurmId().orElseThrow();
    return offset == 0 ? "" : label((int) offset - 1);
  }

  /** Returns the name of one task's output or input file. */
  public Bytes fileName(Bytes pattern, String id, int ordinal, String host) {
    boolean epilog = ordinal == tasks();
    String label = epilog ? TaskStatus.EPILOG : label(ordinal);
    return OutputFiles.expand(
        pattern,
        new OutputFiles.Names(
            id,
            label.isEmpty() ? "0" : label,
            epilog ? label : host,
            slurmJobId(id),
            slurmTaskId(id, ordinal)));
  }
}
