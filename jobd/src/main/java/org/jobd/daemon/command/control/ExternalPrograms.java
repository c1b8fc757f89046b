package org.jobd.daemon.command.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;

/** Runs the external programs that {@code jobd up} needs, such as tar, ssh and sbatch. */
public final class ExternalPrograms {
  public static final Path JOBD_HOME = Path.of(System.getProperty("jobd.home", ""));

  /** A program's exit status, and its merged stdout and stderr. */
  public record ProgramResult(int status, String output) {
    public String lastLine() {
      return output.strip().substring(output.strip().lastIndexOf('\n') + 1);
    }
  }

  private ExternalPrograms() {}

  public static ProgramResult run(String... command) throws IOException, InterruptedException {
    return run(new ProcessBuilder(command));
  }

  public static ProgramResult run(ProcessBuilder builder) throws IOException, InterruptedException {
    Process process =
        builder.redirectInput(new File("/dev/null")).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readNBytes(4 << 20), UTF_8);
    process.getInputStream().close();
    return new ProgramResult(process.waitFor(), output);
  }
}
