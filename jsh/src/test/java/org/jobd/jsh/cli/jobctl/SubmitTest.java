package org.jobd.jsh.cli.jobctl;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.jobd.jsh.cli.Typed;
import org.jobd.jsh.host.HostAttributes;
import org.jobd.jsh.host.HostRecord;
import org.jobd.jsh.host.HostStatus;
import org.jobd.jsh.host.ViewSupport;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.Dependency;
import org.jobd.jsh.job.JobControls;
import org.jobd.jsh.job.ScriptOptions;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.process.DetachedOptions;
import org.jobd.jsh.process.Launch;
import org.jobd.jsh.resource.Checkpoint;
import org.jobd.jsh.resource.JobTemplate;
import org.jobd.jsh.resource.ResourceRequest;
import org.jobd.jsh.status.JobId;
import org.jobd.jsh.status.JobStatus;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.status.TaskStatus;
import org.jobd.jsh.text.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SubmitTest {
  private final Typed call = new Typed().with("PATH", "/bin");

  private Submission submit(String script, String... options) {
    call.files.put("job.sh", script);
    call.of(
        Stream.of(List.of("jobctl", "submit"), List.of(options), List.of("job.sh", "-x"))
            .flatMap(List::stream)
            .toArray(String[]::new));
    return call.submission;
  }

  @Test
  void aFlagThatIsSetToFalseIsOff() {
    Submission job = submit("#!/bin/sh\n#JSH --hold\ntrue\n", "--hold=false", "--all=false");
    assertThat(job.controls().held()).isFalse();
    assertThat(job.spec().everyHost()).isFalse();
  }

  @Test
  void theCommandLineBeatsDirectivesWhichEndAtTheFirstCommand() {
    Submission job =
        submit(
            "#!/bin/sh\n\n# note\n#JSH -J 'a b' --retries 1 # why\n #JSH\t--after 1 --then \"echo \\\"$X\\\"\"\n#JSH --after-any 2@B\n##JSH --hold\n#JSHX\ntrue\n#JSH --nonsense\n",
            "--retries",
            "3");
    assertThat(job.spec())
        .extracting(BatchSpec::name, BatchSpec::retries)
        .containsExactly("a b", 3);
    assertThat(job.batchCommand().epilog().toString()).isEqualTo("echo \"$X\"");
    assertThat(job.controls())
        .isEqualTo(
            new JobControls(
                false,
                false,
                List.of(
                    new Dependency(Dependency.Kind.SUCCEEDED, new JobId(1, "")),
                    new Dependency(Dependency.Kind.ENDED, new JobId(2, "b")))));
    assertThat(job.batchCommand().program().argv())
        .containsExactly(DetachedOptions.SCRIPT, Bytes.of("-x"));
    assertThat(call.out).isEqualTo("1@a\n");
    assertThat(submit("true\n").spec())
        .as("nothing is left over")
        .extracting(BatchSpec::name, BatchSpec::retries)
        .containsExactly("job.sh -x", 0);
  }

  @ParameterizedTest
  @CsvSource({
    "-t 10, 600",
    "-t10:30, 630",
    "--time=1:02:03, 3723",
    "--time 2-1, 176400",
    "-t 1-0:5, 86700",
    "-t 0, 0"
  })
  void slurmsTimesHaveSlurmsMeanings(String directive, long seconds) {
    assertThat(
            submit("#SBATCH " + directive + "\ntrue")
                .spec()
                .constraints()
                .resources()
                .timeLimitMillis())
        .isEqualTo(1000 * seconds);
  }

  @Test
  void slurmsOtherOptionsAreTranslatedOrWarnedOf() {
    Submission job =
        submit(
            "#SBATCH -o %x-%u-%j.%N -e %A_%3a\n#SBATCH -p long --mail-type=END --requeue\n#SBATCH --job=50% -a 0-9:3,20%2 -d afterok:1:2\ntrue");
    assertThat(job.batchCommand().outputs())
        .isEqualTo(
            new OutputFiles(Bytes.of("/src"), Bytes.of("50%%-ann-%j_%a.%h"), Bytes.of("%j_%3a")));
    assertThat(IntStream.range(0, job.spec().tasks()).map(job.spec().array()::index))
        .containsExactly(0, 3, 6, 9, 20);
    assertThat(job.controls().dependencies()).hasSize(2);
    assertThat(call.err).contains("job.sh:2: '-p' has no counterpart").hasLineCount(3);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "#JSH --time 10 | write it with units",
        "#JSH -J 'a | quote is not closed",
        "#JSH --nope | --nope",
        "#JSH stray | stray",
        "#JSH -o | -o",
        "#JSH --array 5-1 | forwards",
        "#JSH --array 0-100000 | 100,000",
        "#JSH --array 1,1 | twice",
        "#JSH --array 1-2%0 | limit",
        "#JSH -o %q | %j, %a",
        "#JSH --after x | not a job id",
        "#JSH --retries -1 | from 0 to 9999",
        "#JSH --cpus 0 | from 1 to",
        "#JSH --mem 500 | with its unit",
        "#JSH --require gpus>many | not a number",
        "#JSH --require =x | not a requirement",
        "#JSH --checkpoint KILL | USR1",
        "#JSH --checkpoint USR1:5 | with units",
        "#SBATCH -n many | whole number",
        "#JSH -H n[2-1] | backwards",
        "#SBATCH -t soon | not a time",
        "#SBATCH -d afterok:1,afterok:2?afterok:3 | all with ?",
        "#SBATCH -d afterany:1+5 | only `after` takes a delay",
        "#SBATCH -d afterok: | lacks a job's id",
        "#SBATCH -d aftrok:1 | afternotok or aftercorr",
        "#SBATCH --constraint=[a*2] | '--constraint=[a*2]' cannot be obeyed here; name labels",
        "#SBATCH --gres gpu:a100:1 | by a label of their hosts",
        "#SBATCH -n 3 --gpus=2 | --gpus-per-node",
        "#SBATCH --beg=soon | not a point in time",
        "#SBATCH --signal=B:NOPE@5 | names no signal",
        "#SBATCH --hint=nomultithread | not bound to cores",
        "#SBATCH --test-only | '--test-only' cannot",
        "#SBATCH --never-heard-of | '--never-heard-of' cannot",
        "#SBATCH -Z | '-Z' cannot",
        "#SBATCH -- | '--' cannot",
        "#SBATCH --ex | --exclude or --exclusive",
        "#SBATCH --exclusive=user | with no value",
        "#SBATCH --hold=no | with no value",
        "#SBATCH -vW | jobctl wait",
        "#SBATCH --requeue stray | not an option",
        "#SBATCH --nice=much | whole number",
        "#SBATCH --kill-on-invalid-dep=maybe | yes or no",
        "#SBATCH --open-mode=keep | append or truncate",
        "#SBATCH -N 3-2 | smaller number first",
        "#SBATCH -N 1 -n 4 --ntasks-per-node=2 | for 4 tasks on 1 host",
        "#SBATCH -w a,b -N 3 | all of those hosts",
        "#SBATCH -w a,b -n 1 | more hosts than tasks",
        "#SBATCH -o %h | %A, %a",
        "#SBATCH -o %12j | 9 digits",
        "#SBATCH -o | needs a value",
        "#SBATCH -J a b | not an option"
      })
  void aMalformedDirectiveIsRefusedWithItsLine(String directive, String cause) {
    assertThat(submit("#!/bin/sh\n" + directive + "\ntrue\n")).isNull();
    assertThat(call.err).startsWith("jobctl: job.sh:2: ").contains(cause).hasLineCount(1);
  }

  @Test
  void whatCanBeSeenToFailIsRefused() {
    Map.of(
            "",
            "empty",
            "#!/bin/sh\r\ntrue\r\n",
            "DOS",
            "\357\273\277#!/bin/sh\n",
            "byte order mark",
            "#".repeat((4 << 20) + 1),
            "4 MiB",
            "#JSH -o no/out\ntrue",
            "no directory no",
            "#!/no/such -x\n",
            "interpreter /no/such ",
            "#JSH --all --array 1-2\ntrue",
            "one of them")
        .forEach(
            (script, cause) -> {
              call.err = "";
              assertThat(submit(script)).isNull();
              assertThat(call.err).contains(cause).hasLineCount(1);
            });
    assertThat(call.of("jobctl", "submit", "nosuch").err).contains("'nosuch': not found");
  }

  @Test
  void aCommandMayExistOnlyElsewhereOrLaterAndALineGoesToTheShell() {
    assertThat(
            call.of("jobctl", "submit", "-H", "b", "nosuch")
                .submission
                .batchCommand()
                .program()
                .argv())
        .isEqualTo(Bytes.list("nosuch"));
    assertThat(
            call.of("jobctl", "submit", "--after", "1", "./built")
                .submission
                .batchCommand()
                .program()
                .argv())
        .isEqualTo(Bytes.list("./built"));
    assertThat(call.of("jobctl", "submit", "a | b").submission.batchCommand().program().argv())
        .isEqualTo(Bytes.list("/bin/sh", "-c", "a | b"));
  }

  private ResourceRequest resources(String script, String... options) {
    return submit(script, options).spec().constraints().resources();
  }

  @Test
  void slurmsResourcesAreOurs() {
    assertThat(resources("#SBATCH -n 4 --cpus-per-task=2 --mem 300 --exclusive --nice=7\ntrue"))
        .isEqualTo(
            new ResourceRequest(2, 300L << 20, true, 0, 4, -7, false, List.of(), Checkpoint.NONE));
    assertThat(call.err).isEmpty();
  }

  @Test
  void optionsThatChangeNothingAreIgnoredInEverySpelling() {
    Submission plain = submit("#SBATCH -J x\ntrue");
    Submission job = submit("#SBATCH -A a -qb --part c --mail-u=d --comment= --wck e -vQJx\ntrue");
    assertThat(job.spec().constraints()).isEqualTo(plain.spec().constraints());
    assertThat(job.spec().name()).isEqualTo("x");
    assertThat(call.err.lines()).hasSize(8).allMatch(line -> line.endsWith("is ignored"));
  }

  @Test
  void optionsThatAskForWhatHappensAnywayPassInSilence() {
    assertThat(
            submit(
                    "#SBATCH --export=ALL -i /dev/null --kill-on-invalid-dep=yes -N1 --ignore-pbs\ntrue")
                .batchCommand()
                .options())
        .isEqualTo(ScriptOptions.DEFAULT);
    assertThat(call.err).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "-N 1 -n 3 -c 2, '', 3",
    "--ntasks-per-node=3 --cpus-per-t=2, '', 3",
    "-N1-1 --ntasks-per-node 8 -n 3 -c 2, '', 3",
    "-N 1 -n 3 -c 2, -n=5, 5"
  })
  void ranksOnOneNodeTakeTheSlotsOfOneHost(String directive, String typed, int ranks) {
    Submission job =
        submit(
            "#SBATCH --mem-per-cpu=100\n#SBATCH " + directive + "\ntrue",
            typed.isEmpty() ? new String[0] : new String[] {typed});
    assertThat(job.spec().constraints().resources())
        .extracting(ResourceRequest::ranks, ResourceRequest::cpus, ResourceRequest::memoryBytes)
        .containsExactly(0, 2 * ranks, ranks * (200L << 20));
    assertThat(job.batchCommand().options().localRanks()).isEqualTo(ranks);
    assertThat(
            Stream.of("SLURM_NTASKS", "SLURM_CPUS_PER_TASK")
                .map(attempt(job, 1).launch().program().environment()::get))
        .containsExactly(Bytes.of("" + ranks), Bytes.of("2"));
  }

  @Test
  void aLaterSlurmOptionUndoesAnEarlierOne() {
    assertThat(resources("#SBATCH -t 10\n#SBATCH -t 0\ntrue").timeLimitMillis()).isZero();
    assertThat(resources("#SBATCH -t 10 --time=UNLIMITED -t 1\ntrue").timeLimitMillis())
        .isEqualTo(60_000);
    assertThat(resources("#SBATCH -t 0\ntrue", "--time=5s").timeLimitMillis()).isEqualTo(5000);
    assertThat(resources("#SBATCH --mem=9G --mem-per-cpu=1G -c 2\ntrue").memoryBytes())
        .isEqualTo(2L << 30);
    assertThat(resources("#SBATCH --mem-per-cpu=1G --mem=9G -c 2\ntrue").memoryBytes())
        .isEqualTo(9L << 30);
    assertThat(submit("#SBATCH -Ht5 -w a,b -N 1\ntrue"))
        .extracting(
            job -> job.controls().held(),
            job -> job.spec().constraints().resources().timeLimitMillis(),
            job -> job.spec().constraints().hosts().size())
        .containsExactly(true, 300_000L, 2);
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '`',
      value = {"%4j-%3t-%2N, %4j-000-%h", "%03a%%, %3a%%", "'a\\%j', a%%j"})
  void slurmsFileNamesKeepTheirWidthsAndBackslashes(String slurms, String ours) {
    assertThat(submit("#SBATCH -o " + slurms + "\ntrue").batchCommand().outputs().stdout())
        .isEqualTo(Bytes.of(ours));
  }

  private static BatchCommand.TaskLaunch attempt(Submission job, int number) {
    TaskStatus task =
        new TaskStatus(
            0,
            "",
            JobStatus.State.RUNNING,
            "",
            "b",
            1,
            -1,
            number,
            0,
            0,
            0,
            0,
            List.of(),
            0,
            Optional.empty());
    return job.batchCommand()
        .task("1@a", job.spec(), task, Launch.Location.of(Bytes.of("/src")), host -> 8);
  }

  @ParameterizedTest
  @CsvSource({
    "-J x, TRUNCATE, APPEND",
    "--open-mode=append, APPEND, APPEND",
    "--open truncate, TRUNCATE, TRUNCATE"
  })
  void theOpenModeHoldsForEveryAttempt(
      String directive, DetachedOptions.WriteMode first, DetachedOptions.WriteMode second) {
    Submission job = submit("#SBATCH " + directive + "\ntrue");
    assertThat(Stream.of(1, 2).map(number -> attempt(job, number).options().writeMode()))
        .containsExactly(first, second);
  }

  @Test
  void aScriptThatMustNotBeRequeuedStartsOnce() {
    String script = "#!/bin/sh\n#JSH --retries 2 --preemptible\n#SBATCH --no-requeue\ntrue";
    Submission job = submit(script);
    assertThat(job.spec().retries()).isZero();
    assertThat(job.spec().constraints().resources().preemptible()).isFalse();
    assertThat(attempt(job, 1).launch().program().argv()).startsWith(DetachedOptions.SCRIPT);
    assertThat(attempt(job, 2).launch().program().argv())
        .doesNotContain(DetachedOptions.SCRIPT)
        .last()
        .asString()
        .contains("--no-requeue", "exit 255");
    assertThat(attempt(submit(script, "--retries=1"), 2).launch().program().argv())
        .startsWith(DetachedOptions.SCRIPT);
  }

  private void offer(JobTemplate template) {
    call.hosts =
        List.of(
            new HostStatus(
                "b",
                false,
                "b",
                HostStatus.State.UP,
                "",
                new HostRecord(
                    "b",
                    0,
                    0,
                    0,
                    false,
                    false,
                    new HostRecord.Load(1, 1, 0, 0, 0, 0, 0),
                    8,
                    0,
                    Map.of("sim", new HostRecord.TypeUse(8, 0, 0, template)),
                    Map.of(),
                    HostAttributes.NONE,
                    ViewSupport.NONE),
                0));
  }

  @Test
  void aTemplateFillsInWhatIsNotGiven() {
    offer(
        new JobTemplate(
            Map.of("cpus", "4", "mem", "1.5G", "preemptible", "true"),
            new JobTemplate.Ceilings(8, 1L << 40, 90_000, 1, 0)));
    assertThat(resources("#JSH --cpus 2\ntrue", "-t", "sim", "--preemptible=false"))
        .isEqualTo(
            new ResourceRequest(
                2, 3L << 29, false, 90_000, 0, 0, false, List.of(), Checkpoint.NONE));
    assertThat(resources("true")).isEqualTo(ResourceRequest.DEFAULT);
  }

  @Test
  void aProfileChangesAJobAndMayPrintItAllBack() {
    offer(new JobTemplate(Map.of("cpus", "4"), JobTemplate.Ceilings.NONE));
    call.profile =
        job ->
            job.contains("[\"job.sh\",\"-x\"]")
                ? "{\"type\": \"sim\", \"mem\": 1e9, \"time\": 1.5, \"priority\": -1}"
                : "";
    assertThat(resources("true", "--priority", "9"))
        .isEqualTo(
            new ResourceRequest(
                4, 1_000_000_000, false, 1500, 0, -1, false, List.of(), Checkpoint.NONE));
    String[] options =
        "-n 2 --mem 1G --time 1d1ms --require a=b --checkpoint usr1:90s -H a,b --queue q"
            .split(" ");
    call.profile = job -> "";
    BatchSpec plain = submit("true", options).spec();
    call.profile = job -> job;
    assertThat(submit("true", options).spec()).isEqualTo(plain);
  }

  @Test
  void aProfileSeesAndChangesEachTaskOfAJobFile() {
    call.files.put(
        "job.conf",
        "tasks { big { command = blastp, cpus = 4 }, small { command = wc, retries = 1 } }");
    List<BatchSpec.Part> plain =
        call.of("jobctl", "submit", "--file", "job.conf").submission.spec().parts();
    call.profile = job -> job;
    assertThat(call.of("jobctl", "submit", "--file", "job.conf").submission.spec().parts())
        .isEqualTo(plain);
    call.profile = job -> job.contains("[\"blastp\"]") ? "{\"cpus\": 2}" : "";
    assertThat(call.of("jobctl", "submit", "--file", "job.conf").submission.spec().parts())
        .extracting(part -> part.name() + part.constraints().slots())
        .containsExactlyInAnyOrder("big2", "small1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"hello", "[]", "{} {}", "{\"cpus\": 0}", "{\"then\": \"x\"}", "{\"mem\": {}}"})
  void aProfileThatPrintsNonsenseRefusesTheJob(String answer) {
    call.profile = job -> answer;
    assertThat(submit("true")).isNull();
    assertThat(call.err).contains("profile").hasLineCount(1);
  }

  @Provide
  Arbitrary<String> jumbles() {
    return Arbitraries.of(
            "\n#JSH ",
            "\n#SBATCH ",
            "-t",
            "-o",
            "-J",
            "--array",
            "--time",
            "-d",
            "-N",
            "-n",
            "-w",
            "--mem-per-cpu",
            "--begin",
            "--signal",
            "--gres",
            "--gpus",
            "--export",
            "--after",
            "=",
            " ",
            "'",
            "\"",
            "\\",
            "%",
            "1",
            "99999999999",
            "-",
            ":",
            ",",
            "j",
            "$",
            "#",
            "\0",
            "\377")
        .list()
        .ofMaxSize(10)
        .map(parts -> String.join("", parts));
  }

  @Property(seed = "1", tries = 5000)
  void anyDirectiveIsTakenOrRefused(@ForAll("jumbles") String text) {
    call.status = -1;
    submit("#JSH " + text + "\ntrue");
    assertThat(call.status).isIn(0, Jobctl.EXIT_FAILED, Jobctl.EXIT_USAGE);
  }
}
