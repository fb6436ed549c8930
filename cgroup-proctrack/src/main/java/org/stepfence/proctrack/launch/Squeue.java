package org.stepfence.proctrack.launch;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.stepfence.accounting.slurm.SlurmCommand;
import org.stepfence.api.Size;
import org.stepfence.proctrack.job.Job;
import org.stepfence.spi.HostList;
import org.stepfence.spi.Text;

/** Asks the controller which jobs have left a node, and what memory the node has. */
final class Squeue implements Sweeper.SlurmController {
  private static final Duration DEADLINE = Duration.ofSeconds(60);
  private static final Duration LAUNCHS_DEADLINE = Duration.ofSeconds(10);

  /** For more jobs than this, one list of all costs the controller less than a call for each. */
  private static final int MOST_ASKED_ALONE = 8;

  private static final String JOB_LINE = "[0-9]+ [A-Z_]+( .+)?";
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

  private static final Set<String> WAITING =
      Set.of("PENDING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "SPECIAL_EXIT", "RESV_DEL_HOLD");

  @Override
  public List<Job> over(List<Job> jobs) throws IOException {
    Optional<List<String>> all =
        jobs.size() > MOST_ASKED_ALONE ? Optional.of(list()) : Optional.empty();
    List<Job> over = new ArrayList<>();
    for (Job job : jobs) {
      if (isOver(job.node(), job.id(), all.isPresent() ? all.get() : list("--jobs=" + job.id()))) {
        over.add(job);
      }
    }
    return over;
  }

  @Override
  public boolean hasJob(long uid, Set<String> nodes) throws IOException {
    return anyIsOn(nodes, list("--user=" + uid));
  }

  @Override
  public Size memoryForJobs(String node) throws IOException {
    SlurmCommand.Result shown =
        SlurmCommand.run(LAUNCHS_DEADLINE, List.of("scontrol", "--oneliner", "show", "node", node));
    return memoryIn(shown.output()).orElseThrow(() -> SlurmCommand.failure("scontrol", shown));
  }

  static Optional<Size> memoryIn(String node) {
    Matcher real = Pattern.compile(" RealMemory=([0-9]{1,12}) ").matcher(node);
    Matcher kept = Pattern.compile(" MemSpecLimit=([0-9]{1,12}) ").matcher(node);
    long forSystem = kept.find() ? Long.parseLong(kept.group(1)) : 0;
    return real.find()
        ? Optional.of(Size.ofMebibytes(Math.max(0, Long.parseLong(real.group(1)) - forSystem)))
        : Optional.empty();
  }

  static boolean anyIsOn(Set<String> nodes, List<String> lines) throws IOException {
    for (String line : lines) {
      for (String node : nodes) {
        if (line.matches(JOB_LINE)
            && !isOver(node, Long.parseLong(line, 0, line.indexOf(' '), 10), List.of(line))) {
          return true;
        }
      }
    }
    return false;
  }

  private static List<String> list(String... filter) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of("squeue", "--noheader", "--all", "--states=all", "--format=%A %T %N"));
    command.addAll(List.of(filter));
    return ask(DEADLINE, command);
  }

  static List<String> ask(Duration deadline, List<String> command) throws IOException {
    SlurmCommand.Result result = SlurmCommand.run(deadline, command);
    return lines(result.exitCode(), result.output());
  }

  static List<String> lines(int exitCode, String output) throws IOException {
    if (exitCode != 0 && output.contains("Invalid job id specified")) {
      return List.of(); // The controller has already forgotten it.
    }
    List<String> lines = output.lines().map(String::strip).toList();
    if (exitCode != 0
        || (!lines.isEmpty() && lines.stream().noneMatch(line -> line.matches(JOB_LINE)))) {
      throw SlurmCommand.failure("squeue", new SlurmCommand.Result(exitCode, output));
    }
    return lines;
  }

  /** A requeued job keeps its id, so it is over here also when it waits or runs elsewhere. */
  static boolean isOver(String node, long job, List<String> lines) throws IOException {
    for (String line : lines) {
      String[] fields = line.split(" ", 3);
      try {
        if (line.startsWith(job + " ")
            && !OVER.contains(fields[1])
            && (fields.length == 3
                ? new HostList(fields[2]).contains(node)
                : !WAITING.contains(fields[1]))) {
          return false;
        }
      } catch (IllegalArgumentException e) {
        throw new IOException("squeue said " + Text.quoted(line), e);
      }
    }
    return true;
  }
}
