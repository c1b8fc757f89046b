package org.jobd.daemon.command.up;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jobd.daemon.command.control.ExternalPrograms;
import org.jobd.jsh.text.Text;

/**
 * One run of the user's own ssh, with up.sh at the remote end. A host's whole setup uses one
 * session, so that ssh asks for a password only once.
 */
final class SshSession implements AutoCloseable {
  private static final String ANSWER_PREFIX = "jobd-up: ";
  private static final int TIMEOUT_MINUTES = 10;

  private final String name;
  private final Process ssh;
  private final BufferedReader answers;
  private final Path errors = Files.createTempFile("jobd-", ".err");

  /**
   * The words are the script's arguments. They are not quoted, so must hold no shell
   * metacharacters.
   */
  SshSession(SshHost host, String... words) throws IOException {
    name = host.name();
    errors.toFile().deleteOnExit();
    byte[] script;
    try (InputStream in = requireNonNull(SshSession.class.getResourceAsStream("/up.sh"))) {
      script = in.readAllBytes();
    }
    // The login shell could be any shell, so it gets one short command. That command reads exactly
    // the script's bytes from stdin.
    String command =
        "sh -c 'eval \"$(dd bs=1 count="
            + script.length
            + " 2>/dev/null)\"' sh "
            + String.join(" ", words);
    try {
      ssh =
          new ProcessBuilder(
                  "ssh",
                  "-T",
                  "-o",
                  "ConnectTimeout=15",
                  "-o",
                  "ServerAliveInterval=15",
                  // As scp does, leave out what ssh_config has for a login.
                  "-o",
                  "RemoteCommand=none",
                  "-o",
                  "ClearAllForwardings=yes",
                  "-o",
                  "PermitLocalCommand=no",
                  "-o",
                  "ForwardAgent=no",
                  "-o",
                  "ForwardX11=no",
                  host.destination(),
                  command)
              .redirectError(errors.toFile())
              .start();
    } catch (IOException e) {
      Files.delete(errors);
      throw new IOException("cannot run ssh; install OpenSSH's client", e);
    }
    CompletableFuture.delayedExecutor(TIMEOUT_MINUTES, TimeUnit.MINUTES).execute(ssh::destroy);
    answers = ssh.inputReader(UTF_8);
    send(new ByteArrayInputStream(script));
  }

  /** Writes to the script's stdin. A failure is reported by the next read of an answer. */
  void send(InputStream data) {
    try (data) {
      data.transferTo(ssh.getOutputStream());
      ssh.getOutputStream().flush();
    } catch (IOException expected) {
      // The remote end has exited, and its output says why.
    }
  }

  void send(String line) {
    send(new ByteArrayInputStream((line + "\n").getBytes(UTF_8)));
  }

  /**
   * Returns the words of the script's next answer, skipping other output such as login banners.
   *
   * @throws IOException with the reason, if the script reports a failure or ssh exits
   */
  List<String> readAnswer() throws IOException, InterruptedException {
    for (String line; (line = answers.readLine()) != null; ) {
      String answer =
          line.contains(ANSWER_PREFIX)
              ? line.substring(line.indexOf(ANSWER_PREFIX) + ANSWER_PREFIX.length())
              : "";
      if (answer.startsWith("failed ")) {
        throw new IOException(answer.substring("failed ".length()));
      } else if (answer.startsWith("note ")) {
        System.err.println(
            "jobd: " + Text.printable(name + ": " + answer.substring("note ".length())));
      } else if (!answer.isEmpty()) {
        return List.of(answer.split(" "));
      }
    }
    String lastError =
        new ExternalPrograms.ProgramResult(
                ssh.waitFor(), new String(Files.readAllBytes(errors), UTF_8))
            .lastLine();
    throw new IOException(
        (lastError.isEmpty()
                ? "ssh ended with status " + ssh.exitValue()
                : Text.shorten(lastError, 300))
            + "; check that ssh can run a command there");
  }

  /** Closes the script's stdin, which makes it clean up and exit. */
  @Override
  public void close() throws IOException {
    try {
      ssh.getOutputStream().close();
    } catch (IOException expected) {
      // ssh has already exited.
    }
    ssh.onExit().completeOnTimeout(ssh, 5, TimeUnit.SECONDS).join().destroy();
    Files.deleteIfExists(errors);
  }
}
