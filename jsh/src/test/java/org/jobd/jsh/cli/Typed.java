package org.jobd.jsh.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jobd.jsh.caller.Build;
import org.jobd.jsh.caller.Caller;
import org.jobd.jsh.caller.Cluster;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.host.HostSurvey;
import org.jobd.jsh.host.QueueHealth;
import org.jobd.jsh.job.Request;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.job.TaskSet;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Invocation;
import org.jobd.jsh.process.Invocation.FileKind;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.process.TerminalSize;
import org.jobd.jsh.query.JobDetail;
import org.jobd.jsh.query.Query;
import org.jobd.jsh.query.Reply;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.SlurmIds;
import org.jobd.jsh.text.Bytes;
import org.jobd.jsh.wire.FromLauncher;
import org.jobd.jsh.wire.ToLauncher;

/** One call of a command, and a record of what it asked of its caller. */
public final class Typed implements Caller, Cluster {
  public OptionalDouble jobsDuringCriticalPath = OptionalDouble.empty();
  public boolean waitsForTurn;
  Environment environment = Environment.EMPTY;
  String parent = "bash";
  public Map<Integer, Long> pipes = Map.of();
  boolean captured;
  public boolean administrator;
  public List<HostStatus> hosts = List.of();
  public Reply reply = Reply.of(List.of());
  public final Map<String, String> files = new HashMap<>();
  public final Map<String, HostSurvey> surveys = new HashMap<>();
  public Submission submission;
  public UnaryOperator<String> profile = job -> "";
  private Invocation invocation;
  private final Commands commands = new Commands(this);

  public String out = "";
  public String err = "";
  public int status = -1;
  public ToLauncher.Exec exec;
  public Request request;
  public TaskSet tasks;
  public String stdin = "";
  public String resumeWords = "";
  public int patienceMillis;
  public final List<Runnable> delayed = new ArrayList<>();
  public final List<Runnable> whenGone = new ArrayList<>();
  Build build;
  public Map<String, Pattern> rules = new LinkedHashMap<>();

  public Typed with(String variable, String value) {
    environment = environment.with(variable, value);
    return this;
  }

  public Typed fromMake() {
    parent = "make";
    return with("MAKELEVEL", "1");
  }

  public Typed of(String... argv) {
    Invocation.Stdio stdio =
        new Invocation.Stdio(
            FileKind.PIPE, FileKind.PIPE, FileKind.PIPE, false, captured, TerminalSize.NONE);
    invocation =
        new Invocation(
            Bytes.list(argv),
            environment,
            new Directory(Bytes.of("/src"), new Directory.Identity(1, 2, 3)),
            022,
            0,
            stdio,
            Bytes.of(parent),
            pipes);
    commands.run(invocation, this);
    return this;
  }

  /** As jsh.mk and jsh-tramp call it. */
  public Typed recipe(String line) {
    return fromMake().with("JSH_MAKE", "make").of("/lib/jsh-recipe", "/bin/sh", "-c", line);
  }

  public Program program() {
    return exec != null
        ? exec.program()
        : build != null ? build.make() : request.launch().program();
  }

  public List<String> argv() {
    return program().argv().stream().map(Bytes::toString).toList();
  }

  public String variable(String name) {
    return program().environment().get(name).toString();
  }

  @Override
  public void write(int fd, ByteBuffer data) {
    out += fd == 1 ? UTF_8.decode(data) : "";
    err += fd == 2 ? UTF_8.decode(data) : "";
  }

  @Override
  public void setResume(ToLauncher.Resume resume) {
    resumeWords =
        resumeWords.substring(0, resume.keptBytes())
            + resume.words().stream().map(word -> word.latin1() + '\0').collect(joining());
    patienceMillis = resume.patienceMillis();
    write(resume.output().fd(), resume.output().data());
  }

  @Override
  public void after(long millis, Runnable action) {
    delayed.add(action);
  }

  @Override
  public void fetch(Bytes path, long offset, int most, Consumer<FromLauncher.Fetched> answer) {
    String text = files.getOrDefault(path.latin1(), "");
    FromLauncher.Fetched.Kind kind =
        files.containsKey(path.latin1())
            ? FromLauncher.Fetched.Kind.FILE
            : path.is(".")
                ? FromLauncher.Fetched.Kind.DIRECTORY
                : FromLauncher.Fetched.Kind.MISSING;
    answer.accept(
        new FromLauncher.Fetched(
            kind,
            true,
            path.is("/bin/sh"),
            text.length(),
            Optional.empty(),
            ISO_8859_1.encode(
                text.substring((int) offset, (int) Math.min(text.length(), offset + most)))));
  }

  @Override
  public void realPath(Bytes path, Consumer<Bytes> answer) {
    answer.accept(path);
  }

  @Override
  public void surveyHosts(Bytes compiler, Consumer<Map<String, HostSurvey>> answer) {
    answer.accept(surveys);
  }

  @Override
  public void recordInPlace(String why) {}

  @Override
  public boolean reserveMemory(long bytes) {
    return true;
  }

  @Override
  public void checkMayRunJobs() {}

  @Override
  public void revalidate(List<Bytes> paths) {}

  @Override
  public void warnOnce(String message) {
    err += message + "\n";
  }

  @Override
  public HostStatus self() {
    return hosts.stream()
        .filter(HostStatus::isSelf)
        .findAny()
        .orElse(new HostStatus("here", true, "here", HostStatus.State.UP, "", null, 0));
  }

  @Override
  public void hasUser(String name, Consumer<Boolean> answer) {
    answer.accept(name.equals(user()));
  }

  @Override
  public Invocation invocation() {
    return invocation;
  }

  @Override
  public boolean isGone() {
    return status >= 0;
  }

  @Override
  public void runTasks(Request job, TaskSet set) {
    request = job;
    tasks = set;
  }

  @Override
  public long uid() {
    return 1000;
  }

  @Override
  public void whenGone(Runnable action) {
    whenGone.add(action);
  }

  @Override
  public void readInput(Consumer<ByteBuffer> answer) {
    ByteBuffer piece = ISO_8859_1.encode(stdin);
    stdin = "";
    answer.accept(piece);
  }

  @Override
  public QueueHealth queueHealth() {
    return QueueHealth.NONE;
  }

  @Override
  public OptionalLong takeSlurmId() {
    return OptionalLong.of(SlurmIds.FIRST);
  }

  @Override
  public void exit(int code) {
    status = code;
  }

  @Override
  public void exec(ToLauncher.Exec program) {
    exec = program;
  }

  @Override
  public void execInTurn(Program program) {
    exec = new ToLauncher.Exec(program, Bytes.EMPTY, false);
    waitsForTurn = true;
  }

  @Override
  public OptionalDouble jobsDuringCriticalPath(
      String user, Bytes directory, List<Bytes> arguments) {
    return jobsDuringCriticalPath;
  }

  @Override
  public void run(Request job) {
    request = job;
  }

  @Override
  public List<HostStatus> hosts() {
    return hosts;
  }

  @Override
  public void ask(String host, Query query, Consumer<Reply> answer) {
    answer.accept(reply);
  }

  @Override
  public void askAll(Query query, Consumer<Reply> answer) {
    answer.accept(reply);
  }

  @Override
  public void submit(Submission job, Consumer<Reply> answer) {
    submission = job;
    answer.accept(
        Reply.of(
            new JobDetail(
                new JobStatus(
                    "1@a",
                    "",
                    "",
                    "",
                    JobStatus.State.QUEUED,
                    "",
                    "",
                    -1,
                    0,
                    JobStatus.TaskCounts.ofOne(JobStatus.State.QUEUED),
                    new JobStatus.Usage(0, 0, 0, 0, 0, 0)),
                job.spec(),
                job.controls(),
                new BitSet(),
                new BitSet(),
                job.batchCommand().outputs(),
                List.of(),
                "")));
  }

  @Override
  public boolean mayControlDaemon() {
    return administrator;
  }

  @Override
  public void drain(String host, boolean on, Consumer<Optional<String>> done) {
    done.accept(Optional.empty());
  }

  @Override
  public void reload(Consumer<Optional<String>> done) {
    done.accept(configError());
  }

  @Override
  public List<String> hostLimits() {
    return List.of();
  }

  @Override
  public Optional<String> configError() {
    return Optional.empty();
  }

  @Override
  public String user() {
    return "ann";
  }

  @Override
  public void build(Build make) {
    build = make;
  }

  @Override
  public Map<String, Pattern> typeRules() {
    return rules;
  }

  @Override
  public boolean hasProfileScript() {
    return true;
  }

  @Override
  public void runProfileScript(String job, Consumer<String> answer, Consumer<String> failed) {
    answer.accept(profile.apply(job));
  }

  @Override
  public void display(Painter painter) {
    painter.paint(TerminalSize.NONE, lines -> out += String.join("\n", lines));
  }
}
