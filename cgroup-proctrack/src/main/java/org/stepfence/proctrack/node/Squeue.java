package org.stepfence.proctrack.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.stepfence.spi.Text;

/** Asks the controller whether a job is over. */
public final class Squeue {
  private static final Duration DEADLINE = Duration.ofSeconds(60);
  private static final Set<String> OVER =
      Set.of(
          "BOOT_FAIL",
          "CANCELLED",
          "COMPLETED",
          "DEADLINE",
          "FAILED",
          "NODE_FAIL",
          "OUT_OF_MEMORY",
          "PREEMPTED",
          "TIMEOUT");

  private Squeue() {}

  /** Throws {@link IOException} on any doubt. */
  public static boolean isOver(long job) throws IOException {
    return ask(
        job,
        DEADLINE,
        "squeue",
        "--noheader",
        "--all",
        "--states=all",
        "--format=%A %T",
        "--jobs=" + job);
  }

  static boolean ask(long job, Duration deadline, String... command) throws IOException {
    ProcessBuilder squeue = new ProcessBuilder(command).redirectErrorStream(true);
    // These would filter the answer, and a job that is not listed counts as over.
    squeue
        .environment()
        .keySet()
        .removeIf(name -> name.startsWith("SQUEUE_") || name.equals("SLURM_CLUSTERS"));
    Process process = squeue.start();
    var unused =
        process
            .onExit()
            .orTimeout(deadline.toMillis(), TimeUnit.MILLISECONDS)
            .exceptionally(late -> process.destroyForcibly());
    try (InputStream output = process.getInputStream()) {
      String text = new String(output.readAllBytes(), UTF_8);
      return isOver(job, process.waitFor(), text);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException("interrupted", e);
    }
  }

  static boolean isOver(long job, int exitCode, String output) throws IOException {
    if (exitCode != 0 && output.contains("Invalid job id specified")) {
      return true; // The controller has already forgotten it.
    }
    List<String> lines = output.lines().map(String::strip).toList();
    if (exitCode != 0
        || (!lines.isEmpty() && lines.stream().noneMatch(line -> line.matches("[0-9]+ [A-Z_]+")))) {
      throw new IOException(
          "squeue said " + Text.quoted(output.strip()) + " with exit code " + exitCode);
    }
    // An array's id lists its other elements too.
    return lines.stream()
        .filter(line -> line.startsWith(job + " "))
        .allMatch(line -> OVER.contains(line.substring(line.indexOf(' ') + 1)));
  }
}
