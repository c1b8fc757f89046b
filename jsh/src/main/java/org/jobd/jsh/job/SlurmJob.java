package org.jobd.jsh.job;

import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jobd.jsh.text.Bytes;

/**
 * What Slurm's variables and listings say about a job that came from sbatch, or whose script is
 * written for Slurm. None of it decides where or when the job runs.
 *
 * @param id the job's first id, which is 0 until its host has given it one; empty unless the job is
 *     from sbatch
 * @param command the script's path and arguments; empty if the script had no file
 * @param tasks the number of tasks that was asked for, or 0; likewise the next four
 * @param labels the options that are only recorded, such as the partition, by their names
 */
public record SlurmJob(
    OptionalLong id,
    Bytes name,
    long uid,
    Bytes command,
    Bytes directory,
    int tasks,
    int cpusPerTask,
    int tasksPerNode,
    int gpusPerTask,
    long memoryPerCpuBytes,
    Map<String, String> labels) {
  /** The name of the cluster, and of its one partition. */
  public static final String CLUSTER = "jobd";

  public static final List<String> LABELS = List.of("partition", "account", "qos", "comment");

  public SlurmJob withId(long first) {
    return new SlurmJob(
        OptionalLong.of(first),
        name,
        uid,
        command,
        directory,
        tasks,
        cpusPerTask,
        tasksPerNode,
        gpusPerTask,
        memoryPerCpuBytes,
        labels);
  }

  public String partition() {
    return labels.getOrDefault("partition", CLUSTER);
  }

  public int sizeBytes() {
    return Stream.of(name, command, directory).mapToInt(text -> text.latin1().length()).sum()
        + labels.values().stream().mapToInt(String::length).sum();
  }
}
