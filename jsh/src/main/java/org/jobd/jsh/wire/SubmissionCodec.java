package org.jobd.jsh.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jobd.jsh.job.BatchCommand;
import org.jobd.jsh.job.BatchSpec;
import org.jobd.jsh.job.Export;
import org.jobd.jsh.job.ScriptOptions;
import org.jobd.jsh.job.Submission;
import org.jobd.jsh.process.Directory;
import org.jobd.jsh.process.Environment;
import org.jobd.jsh.process.Program;
import org.jobd.jsh.resource.JobOrigin;
import org.jobd.jsh.status.OutputFiles;
import org.jobd.jsh.text.Bytes;

/** Encodes and decodes a whole detached job, for the controllers. Their logs store this layout. */
public final class SubmissionCodec {
  private SubmissionCodec() {}

  public static void write(Encoder out, Submission submission) {
    BatchSpec spec = submission.spec();
    BatchCodec.write(out, spec);
    out.u32(spec.commandBytes())
        .list(
            spec.constraints().directories(),
            (to, directory) -> to.bytes(directory.path()).directoryIdentity(directory.identity()))
        .optional(spec.constraints().origin(), SubmissionCodec::write);
    BatchCodec.write(out, submission.controls());
    write(out, submission.batchCommand());
  }

  public static Submission submission(Decoder in) {
    return new Submission(spec(in), BatchCodec.controls(in), command(in));
  }

  private static BatchSpec spec(Decoder in) {
    BatchSpec listed = BatchCodec.spec(in);
    int commandBytes = in.u32();
    List<Directory> directories =
        in.list(1, from -> new Directory(from.path(), from.directoryIdentity()));
    Optional<JobOrigin> origin = in.optional(SubmissionCodec::origin);
    return new BatchSpec(
            listed.name(),
            listed.constraints(),
            listed.array(),
            listed.everyHost(),
            listed.retries(),
            listed.hasEpilog(),
            commandBytes,
            listed.parts(),
            listed.skipped(),
            listed.slurm())
        .withConstraints(
            constraints ->
                constraints.withDirectories(directories).submittedBy(constraints.user(), origin));
  }

  public static void write(Encoder out, JobOrigin origin) {
    out.text(origin.host())
        .flag(origin.isSystem())
        .list(
            origin.sharing().entrySet(),
            (to, seen) -> to.text(seen.getKey()).directoryIdentity(seen.getValue()))
        .list(origin.notSharing(), Encoder::text);
  }

  public static JobOrigin origin(Decoder in) {
    return new JobOrigin(
        in.text(),
        in.flag(),
        in.map(JobOrigin.MAX_HOSTS, Decoder::directoryIdentity),
        Set.copyOf(in.list(JobOrigin.MAX_HOSTS, Decoder::text)));
  }

  private static void write(Encoder out, BatchCommand command) {
    Program program = command.program();
    OutputFiles outputs = command.outputs();
    ScriptOptions options = command.options();
    out.words(program.argv()).bytes(program.environment().block()).bytes(program.scriptShell());
    out.bytes(new Bytes(ISO_8859_1.decode(command.script().duplicate()).toString()))
        .u32(command.umask());
    out.bytes(outputs.directory()).bytes(outputs.stdout()).bytes(outputs.stderr());
    out.bytes(command.epilog()).bytes(command.submitDirectory());
    out.choice(options.openMode())
        .choice(options.requeue())
        .u32(options.localRanks())
        .bytes(options.input())
        .bytes(options.export().text());
    out.words(command.lastArguments());
  }

  private static BatchCommand command(Decoder in) {
    return new BatchCommand(
        new Program(in.words(), new Environment(in.bytes()), in.bytes()),
        ByteBuffer.wrap(in.bytes().toArray()),
        in.u32(),
        new OutputFiles(in.path(), in.path(), in.path()),
        in.bytes(),
        in.path(),
        new ScriptOptions(
            in.choice(ScriptOptions.OpenMode.values()),
            in.choice(ScriptOptions.Requeue.values()),
            in.u32(),
            in.bytes(),
            new Export(in.bytes())),
        in.words());
  }
}
