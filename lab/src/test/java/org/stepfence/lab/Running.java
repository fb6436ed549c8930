package org.stepfence.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** A command that goes on while the test does something else. */
public final class Running {
  /** Whether a job or a step has to wait for the one before it to finish is chance. */
  private static final Pattern WAITED =
      Pattern.compile(
          "(?m)^srun: (job \\d+ (queued and waiting for|has been allocated) resources"
              + "|Job \\d+ step creation \\w+ disabled, retrying \\(Requested nodes are busy\\)"
              + "|Step created for .*)\n");

  private final String command;
  private final Consumer<String> log;
  private final Path output;
  private final Process process;
  private final long started = System.nanoTime();

  Running(String command, List<String> argv, Consumer<String> log) {
    this.command = command;
    this.log = log;
    log.accept("$ " + command);
    try {
      output = Files.createTempFile("stepfence-lab", ".out");
      output.toFile().deleteOnExit();
      process =
          new ProcessBuilder(argv)
              .redirectInput(new File("/dev/null"))
              .redirectErrorStream(true)
              .redirectOutput(output.toFile())
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public boolean alive() {
    return process.isAlive();
  }

  /** What it has printed so far. */
  public String output() {
    try {
      return WAITED
          .matcher(new String(Files.readAllBytes(output), UTF_8))
          .replaceAll("")
          .stripTrailing();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits until it has printed the text, and fails if it ends first. */
  public Running awaitOutput(String text) {
    Await.until("'" + text + "' from: " + command, () -> !alive() || output().contains(text));
    new Result(command, 0, output()).prints(text);
    return this;
  }

  public Result finish() {
    return finish(Await.PATIENCE);
  }

  public Result finish(Duration patience) {
    Await.until("the end of: " + command, patience, () -> !alive());
    var result = new Result(command, process.exitValue(), output());
    log.accept(
        "%s[status %d, %.1f s: %.60s]"
            .formatted(
                result.output().indent(2),
                result.status(),
                (System.nanoTime() - started) / 1e9,
                command.replace('\n', ' ')));
    return result;
  }

  /** Stops waiting for it; what it started on the cluster is left to the reset. */
  void abandon() {
    if (alive()) {
      log.accept(output().indent(2) + "[still running: " + command + "]");
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
    }
  }
}
