package org.jobd.jsh.cli.slurm;

import static java.util.stream.Collectors.joining;

import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobd.jsh.job.SlurmJob;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.slurm.FilePatterns;
import org.jobd.jsh.slurm.Getopt;
import org.jobd.jsh.slurm.SlurmOption;
import org.jobd.jsh.slurm.SlurmOptions;
import org.jobd.jsh.slurm.SlurmTimes;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.text.HostNames;
import org.jobd.jsh.text.Text;
import org.jobd.jsh.usage.UsageException;

/** sacct: lists detached jobs, ended ones too, with what they have used. */
final class Sacct {
  static final Getopt OPTIONS =
      new Getopt(
          """
      A=account:,accounts X=allocations L=allclusters a=allusers array b=brief M=clusters:,cluster delimiter: D=duplicates E=endtime: o=format:,fields e=helpformat j=jobs:
      l=long local name: noconvert N=nodelist: n=noheader p=parsable P=parsable2 r=partition: q=qos: S=starttime: s=state: u=user:,uid units: v=verbose
      """);

  private static final String DEFAULT_FORMAT =
      "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
  private static final String LONG_FORMAT =
      "JobID,JobIDRaw,JobName,Partition,MaxRSS,NTasks,AllocCPUS,Elapsed,TotalCPU,State,ExitCode,ReqMem,ReqTRES,AllocTRES";
  private static final Pattern ITEM = Pattern.compile("([^%]*)(?:%(-?[0-9]{1,4}))?");
  private static final String UNKNOWN = "Unknown";

  /** Slurm's 12 would cut most ids of tasks, since ids have more digits here. */
  private static final int ID_WIDTH = 20;

  /** A job's own line, or the line of its script, which Slurm calls the batch step. */
  private record Line(JobRow row, boolean isBatchStep, char unit) {
    String suffix() {
      return isBatchStep ? ".batch" : "";
    }

    Object ofJob(Object value) {
      return isBatchStep ? "" : value;
    }

    long cpuMillis() {
      return row.attempt().map(task -> task.cpuMicros() / 1000).orElse(0L);
    }

    String peakMemory() {
      long bytes = row.attempt().map(TaskStatus::peakMemoryBytes).orElse(0L);
      return !isBatchStep || bytes == 0
          ? ""
          : unit == 'K'
              ? (bytes >> 10) + "K"
              : String.format(
                  Locale.ROOT,
                  "%.2f%c",
                  Math.scalb((double) bytes, -10 * (1 + "KMGTP".indexOf(unit))),
                  unit);
    }
  }

  /** A negative width aligns the field to the left. */
  private record Field(String heading, int width, Function<Line, Object> value) {}

  private static final List<Field> FIELDS =
      List.of(
          new Field("JobID", -ID_WIDTH, line -> line.row.id() + line.suffix()),
          new Field("JobIDRaw", -ID_WIDTH, line -> line.row.rawId() + line.suffix()),
          new Field("JobName", 10, line -> line.isBatchStep ? "batch" : line.row.name()),
          new Field("User", 9, line -> line.ofJob(line.row.user())),
          new Field("UID", 6, line -> line.ofJob(line.row.uid())),
          new Field("Partition", 10, line -> line.ofJob(line.row.partition())),
          new Field("Cluster", 10, line -> SlurmJob.CLUSTER),
          new Field("Account", 10, line -> line.row.label("account").orElse("")),
          new Field("QOS", 10, line -> line.ofJob(line.row.label("qos").orElse(""))),
          new Field("Comment", 14, line -> line.ofJob(line.row.label("comment").orElse(""))),
          new Field(
              "State",
              10,
              line ->
                  line.row.state() == JobState.COMPLETING ? JobState.RUNNING : line.row.state()),
          new Field("Reason", 22, line -> line.ofJob(line.row.reason())),
          new Field("ExitCode", 8, line -> line.row.exitCode()),
          new Field("DerivedExitCode", 15, line -> line.ofJob("0:0")),
          new Field("Priority", 10, line -> line.ofJob(line.row.resources().priority())),
          new Field("AllocCPUS", 10, line -> line.row.cpus()),
          new Field("NCPUS", 10, line -> line.row.cpus()),
          new Field("ReqCPUS", 8, line -> line.row.cpus()),
          new Field("NNodes", 8, line -> line.row.hostCount()),
          new Field("AllocNodes", 10, line -> line.row.hosts().size()),
          new Field("ReqNodes", 8, line -> line.row.resources().rankRules().minHosts()),
          new Field("NTasks", 8, line -> line.isBatchStep ? 1 : ""),
          new Field(
              "NodeList",
              15,
              line ->
                  line.row.hosts().isEmpty()
                      ? "None assigned"
                      : HostNames.foldByPrefix(line.row.hosts())),
          new Field(
              "ReqMem", 10, line -> line.ofJob(JobRow.size(line.row.resources().memoryBytes()))),
          new Field("AllocTRES", 10, line -> line.row.hosts().isEmpty() ? "" : line.row.tres()),
          new Field("ReqTRES", 10, line -> line.ofJob(line.row.tres())),
          new Field("Submit", 19, line -> SlurmTimes.formatPoint(line.row.submittedMillis())),
          new Field(
              "Start",
              19,
              line ->
                  line.row
                      .startMillis()
                      .map(SlurmTimes::formatPoint)
                      .orElse(line.row.state().hasEnded() ? "None" : UNKNOWN)),
          new Field(
              "End", 19, line -> line.row.endMillis().map(SlurmTimes::formatPoint).orElse(UNKNOWN)),
          new Field("Elapsed", 10, line -> SlurmTimes.formatLength(line.row.elapsedMillis())),
          new Field("ElapsedRaw", 10, line -> line.row.elapsedMillis() / 1000),
          new Field(
              "Timelimit",
              10,
              line ->
                  line.ofJob(
                      line.row.limitMillis().map(SlurmTimes::formatLength).orElse("UNLIMITED"))),
          new Field(
              "TimelimitRaw",
              12,
              line ->
                  line.ofJob(
                      line.row
                          .limitMillis()
                          .<Object>map(millis -> millis / 60_000)
                          .orElse("UNLIMITED"))),
          new Field(
              "CPUTime",
              10,
              line ->
                  SlurmTimes.formatLength(
                      line.row.elapsedMillis() / 1000 * 1000 * line.row.cpus())),
          new Field("CPUTimeRAW", 10, line -> line.row.elapsedMillis() / 1000 * line.row.cpus()),
          new Field("TotalCPU", 10, line -> cpuTime(line.cpuMillis())),
          new Field("MaxRSS", 10, Line::peakMemory),
          new Field("WorkDir", 20, line -> line.ofJob(line.row.directory())));

  /** These are not measured. Slurm too leaves them empty at a site that does not gather them. */
  private static final List<String> EMPTY_FIELDS =
      List.of(
          "MaxVMSize",
          "AveVMSize",
          "AveRSS",
          "AveCPU",
          "MinCPU",
          "UserCPU",
          "SystemCPU",
          "MaxDiskRead",
          "MaxDiskWrite",
          "MaxRSSNode",
          "Group");

  private Sacct() {}

  private static String cpuTime(long millis) {
    String whole = SlurmTimes.formatLength(millis);
    return millis == 0 || !whole.startsWith("00:")
        ? whole
        : whole.substring("00:".length()) + "." + FilePatterns.pad(Long.toString(millis % 1000), 3);
  }

  private static Stream<Field> allFields() {
    return Stream.concat(
        FIELDS.stream(), EMPTY_FIELDS.stream().map(name -> new Field(name, 10, line -> "")));
  }

  static void run(SlurmCall call) {
    call.requireNoOperands();
    SlurmOptions options = call.options();
    if (options.has("helpformat")) {
      call.finish(allFields().map(field -> field.heading + "\n").sorted().collect(joining()));
      return;
    }
    List<Field> fields =
        fields(
            call.valueOr("format", "SACCT_FORMAT")
                .orElse(
                    options.has("brief")
                        ? "JobID,State,ExitCode"
                        : options.has("long") ? LONG_FORMAT : DEFAULT_FORMAT));
    List<String> ids = options.last("jobs").map(SlurmOption::items).orElse(List.of());
    long now = System.currentTimeMillis();
    long midnight =
        LocalDate.now(ZoneId.systemDefault())
            .atStartOfDay(ZoneId.systemDefault())
            .toInstant()
            .toEpochMilli();
    long since =
        options
            .last("starttime")
            .map(start -> SlurmTimes.past(start, now))
            .orElse(ids.isEmpty() ? midnight : 0);
    long until =
        options.last("endtime").map(end -> SlurmTimes.past(end, now)).orElse(Long.MAX_VALUE);
    Predicate<JobRow> filter =
        call.jobFilter()
            .and(
                row ->
                    row.submittedMillis() / 1000 <= until / 1000
                        && row.endMillis().orElse(Long.MAX_VALUE) >= since);
    Consumer<List<Reply>> print =
        replies ->
            call.finish(
                render(
                    fields,
                    JobRow.of(
                        replies,
                        options.has("array") ? JobRow.Waiting.SINGLY : JobRow.Waiting.GROUPED,
                        filter,
                        true),
                    options),
                replies);
    if (ids.isEmpty()) {
      boolean ownOnly =
          !options.has("allusers") && !options.has("user") && call.caller().uid() != 0;
      call.askAll(
          Query.Verb.ACCOUNT, ownOnly ? call.caller().user() : call.soleUser(), since, print);
    } else {
      call.askEach(
          ids.stream().map(id -> call.jobId(id.replaceFirst("\\.batch$", ""))).toList(),
          job -> call.query(Query.Verb.SHOW, job),
          print);
    }
  }

  /** As in Slurm, a field may be named by the start of its name, in any case. */
  private static List<Field> fields(String format) {
    return Stream.of(format.split(","))
        .map(String::strip)
        .filter(item -> !item.isEmpty())
        .limit(100)
        .flatMap(
            item -> {
              Matcher parts = ITEM.matcher(item);
              String name = parts.matches() ? parts.group(1) : item;
              if (name.equalsIgnoreCase("all")) {
                return allFields();
              }
              Field field =
                  allFields()
                      .filter(
                          known ->
                              !name.isEmpty()
                                  && known.heading.regionMatches(true, 0, name, 0, name.length()))
                      .findFirst()
                      .orElseThrow(
                          () ->
                              new UsageException(
                                  "Invalid field requested: "
                                      + SlurmOption.quote(item)
                                      + "; see `sacct --helpformat`"));
              int width = parts.group(2) == null ? 0 : Integer.parseInt(parts.group(2));
              return Stream.of(width == 0 ? field : new Field(field.heading, width, field.value));
            })
        .toList();
  }

  private static String render(List<Field> fields, List<JobRow> rows, SlurmOptions options) {
    char unit =
        options
            .last("units")
            .map(units -> units.require("(?i)[KMGTP]", "write K, M, G, T or P"))
            .orElse("K")
            .toUpperCase(Locale.ROOT)
            .charAt(0);
    Function<Function<Field, String>, String> layout = layout(fields, options);
    StringBuilder text = new StringBuilder();
    if (!options.has("noheader")) {
      text.append(layout.apply(field -> field.heading));
      text.append(
          options.last("parsable", "parsable2").isPresent()
              ? ""
              : layout.apply(field -> "-".repeat(Math.abs(field.width))));
    }
    for (JobRow row : rows) {
      for (boolean isBatchStep :
          options.has("allocations") || row.attempt().isEmpty()
              ? List.of(false)
              : List.of(false, true)) {
        Line line = new Line(row, isBatchStep, unit);
        Columns.requireRoom(
            text.append(layout.apply(field -> Text.printable(field.value.apply(line).toString()))));
      }
    }
    return text.toString();
  }

  /** Returns a function that makes one line of the values of the fields. */
  private static Function<Function<Field, String>, String> layout(
      List<Field> fields, SlurmOptions options) {
    Optional<SlurmOption> parsable = options.last("parsable", "parsable2");
    String delimiter = new Bytes(options.value("delimiter").orElse("|")).toString();
    return parsable.isPresent()
        ? value ->
            fields.stream()
                .map(value)
                .collect(
                    joining(
                        delimiter,
                        "",
                        parsable.get().name().equals("parsable") ? delimiter + "\n" : "\n"))
        : value ->
            fields.stream()
                .map(field -> fit(value.apply(field), field.width))
                .collect(joining(" ", "", " \n"));
  }

  private static String fit(String value, int signedWidth) {
    int width = Math.abs(signedWidth);
    return value.length() > width
        ? value.substring(0, width - 1) + "+"
        : signedWidth < 0
            ? value + " ".repeat(width - value.length())
            : " ".repeat(width - value.length()) + value;
  }
}
