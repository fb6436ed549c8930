package org.stepfence.accounting.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.stepfence.spi.Text;

/** Runs one of Slurm's commands. */
public final class SlurmCommand {
  /** These would filter or reshape a command's answer, or change the step that it starts. */
  private static final Pattern OPTIONS =
      Pattern.compile("(SQUEUE|SINFO|SACCT|SACCTMGR|SCONTROL|SRUN|_?SLURM)_.*|SLURMD_.*");

  private static final Set<String> KEPT =
      Set.of("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_SACK_SOCKET");

  /** How it ended, with both its streams. */
  public record Result(int exitCode, String output) {}

  /** The command was killed at its deadline. */
  public static final class NoAnswer extends IOException {
    private static final long serialVersionUID = 1;

    public NoAnswer(String command, Duration deadline) {
      super(command + " gave no answer within " + deadline.toSeconds() + " s");
    }
  }

  private SlurmCommand() {}

  /** Its errors are merged into its output. */
  public static ProcessBuilder of(List<String> words) {
    List<String> command = new ArrayList<>(words);
    // build-shim leaves this link to a Slurm outside /usr.
    Path linked =
        Path.of(System.getProperty("stepfence.home", "/nonexistent"), "slurm", "bin")
            .resolve(words.get(0));
    if (Files.isExecutable(linked)) {
      command.set(0, linked.toString());
    }
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder
        .environment()
        .keySet()
        .removeIf(name -> OPTIONS.matcher(name).matches() && !KEPT.contains(name));
    return builder;
  }

  /** For root: the command runs as this user, who can then read its environment. */
  public static void becomeUser(ProcessBuilder command, long uid, long gid) {
    becomeUser(command, uid, gid, List.of());
  }

  /** The same, with supplementary groups. */
  public static void becomeUser(ProcessBuilder command, long uid, long gid, List<Long> groups) {
    String further =
        groups.isEmpty()
            ? "--clear-groups"
            : "--groups=" + String.join(",", groups.stream().map(String::valueOf).toList());
    command
        .command()
        .addAll(0, List.of("setpriv", "--reuid=" + uid, "--regid=" + gid, further, "--"));
    command
        .environment()
        .keySet()
        .retainAll(Set.of("PATH", "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_SACK_SOCKET"));
    command.directory(new File("/"));
  }

  public static Result run(Duration deadline, List<String> words) throws IOException {
    StringBuilder output = new StringBuilder();
    int exitCode = run(deadline, words.get(0), of(words), line -> output.append(line).append('\n'));
    return new Result(exitCode, output.toString());
  }

  /**
   * Has a shell report the exit code, which is -1 if it did not. slurmstepd may reap an embedded
   * JVM's child, whose exit code Java then takes for 0.
   */
  public static Result runInShell(Duration deadline, String name, ProcessBuilder command)
      throws IOException {
    command.command().addAll(0, List.of("/bin/sh", "-c", "\"$@\"; printf '\\n%s\\n' \"$?\"", "sh"));
    List<String> lines = new ArrayList<>();
    run(deadline, name, command, lines::add);
    boolean ended = !lines.isEmpty() && lines.get(lines.size() - 1).matches("[0-9]{1,3}");
    int exitCode = ended ? Integer.parseInt(lines.remove(lines.size() - 1)) : -1;
    return new Result(exitCode, String.join("\n", lines).stripTrailing());
  }

  /** Hands over each line as it comes, and gives the exit code or throws {@link NoAnswer}. */
  static int run(Duration deadline, String name, ProcessBuilder command, Consumer<String> lines)
      throws IOException {
    Process process = command.start();
    CompletableFuture<Process> inTime =
        new CompletableFuture<Process>().orTimeout(deadline.toMillis(), TimeUnit.MILLISECONDS);
    var unused = inTime.exceptionally(late -> killWithChildren(process));
    try (BufferedReader output = process.inputReader(UTF_8)) {
      process.getOutputStream().close();
      for (String line; (line = output.readLine()) != null; ) {
        lines.accept(line);
      }
      int exitCode = process.waitFor();
      if (inTime.complete(process)) {
        return exitCode;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException("interrupted", e);
    } catch (IOException e) {
      // The kill closes the stream under its reader.
      if (!inTime.isCompletedExceptionally()) {
        throw e;
      }
    } finally {
      inTime.complete(process);
      process.destroyForcibly();
    }
    throw new NoAnswer(name, deadline);
  }

  // The child of a wrapper script would keep the output open, and the reader waiting.
  private static Process killWithChildren(Process process) {
    List<ProcessHandle> children = process.descendants().toList();
    process.destroyForcibly();
    children.forEach(ProcessHandle::destroyForcibly);
    return process;
  }

  public static IOException failure(String command, Result result) {
    return new IOException(
        command
            + " said "
            + Text.quoted(result.output().strip())
            + " with exit code "
            + result.exitCode());
  }
}
