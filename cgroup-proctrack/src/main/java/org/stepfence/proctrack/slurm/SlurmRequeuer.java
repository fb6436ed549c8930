package org.stepfence.proctrack.slurm;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.stepfence.proctrack.report.MemoryRequest;

/** Through squeue, sbatch, scontrol and scancel. */
public final class SlurmRequeuer implements Requeuer {
  private static final Duration DEADLINE = Duration.ofSeconds(60);

  /** squeue's fields after the first two, and the option of sbatch for each. */
  private static final List<List<String>> SHAPE =
      List.of(
          List.of("Partition", "--partition="),
          List.of("Account", "--account="),
          List.of("QOS", "--qos="),
          List.of("NumNodes", "--nodes="),
          List.of("NumCPUs", "--ntasks="),
          List.of("TimeLimit", "--time="),
          List.of("Feature", "--constraint="),
          List.of("Reservation", "--reservation="),
          List.of("ReqNodes", "--nodelist="),
          List.of("tres-per-node", "--gres="));

  private static SlurmCommand.Result run(OwnedJob job, List<String> words) throws IOException {
    ProcessBuilder command = SlurmCommand.of(words);
    // slurmstepd may reap an embedded JVM's child, whose exit code Java then takes for 0.
    command.command().addAll(0, List.of("/bin/sh", "-c", "\"$@\"; echo \"$?\"", "sh"));
    SlurmCommand.becomeUser(command, job.uid(), job.gid());
    List<String> lines = new ArrayList<>();
    SlurmCommand.run(DEADLINE, words.get(0), command, lines::add);
    boolean ended = !lines.isEmpty() && lines.get(lines.size() - 1).matches("[0-9]{1,3}");
    int exitCode = ended ? Integer.parseInt(lines.remove(lines.size() - 1)) : -1;
    return new SlurmCommand.Result(exitCode, String.join("\n", lines));
  }

  private static String require(OwnedJob job, String... words) throws IOException {
    SlurmCommand.Result result = run(job, List.of(words));
    if (result.exitCode() != 0) {
      throw SlurmCommand.failure(words[0], result);
    }
    return result.output();
  }

  @Override
  public Submission submission(OwnedJob job) throws IOException {
    String format =
        "Requeue:;,RestartCnt:;"
            + SHAPE.stream().map(field -> "," + field.get(0) + ":;").collect(Collectors.joining())
            + ",State:;";
    String output =
        require(
            job,
            "squeue",
            "--noheader",
            "--states=all",
            "--jobs=" + job.shown(),
            "--Format=" + format);
    String[] cells = output.substring(output.lastIndexOf('\n') + 1).split(";", -1);
    if (cells.length < 3 + SHAPE.size()
        || !Stream.of(cells[1], cells[5], cells[6])
            .allMatch(number -> number.matches("[0-9]{1,9}"))) {
      throw SlurmCommand.failure("squeue", new SlurmCommand.Result(0, output));
    }
    List<String> shape = new ArrayList<>();
    for (int i = 0; i < SHAPE.size(); i++) {
      if (!List.of("", "(null)", "N/A").contains(cells[i + 2])) {
        shape.add(SHAPE.get(i).get(1) + cells[i + 2].replaceAll("gres[:/]", ""));
      }
    }
    return new Submission(
        cells[2 + SHAPE.size()].equals("RUNNING"),
        !cells[0].equals("0"),
        Long.parseLong(cells[1]),
        cells[2],
        Long.parseLong(cells[6]) / Math.max(1, Long.parseLong(cells[5])),
        shape);
  }

  @Override
  public Optional<String> partitionsLimit(OwnedJob job, Submission submission, MemoryRequest memory)
      throws IOException {
    // With Slurm's default of EnforcePartLimits=NO, sbatch takes a job that its partition will
    // never start.
    String partition = submission.partition();
    Matcher most =
        Pattern.compile(" MaxMemPerNode=([0-9]{1,12})")
            .matcher(
                require(job, "scontrol", "--oneliner", "--all", "show", "partition", partition));
    long mebibytes = (memory.bytes() >> 20) * (memory.isPerNode() ? 1 : submission.cpusPerNode());
    if (most.find() && mebibytes > Long.parseLong(most.group(1))) {
      return Optional.of("partition " + partition + " has MaxMemPerNode=" + most.group(1));
    }
    // A request per CPU can spread over more nodes.
    OptionalLong largest =
        require(job, "sinfo", "--noheader", "--exact", "--partition=" + partition, "--format=%m")
            .lines()
            .filter(line -> line.matches("[0-9]{1,12}"))
            .mapToLong(Long::parseLong)
            .max();
    return largest.isPresent() && memory.bytes() >> 20 > largest.getAsLong()
        ? Optional.of(
            "the largest node of partition " + partition + " has " + largest.getAsLong() + "M")
        : Optional.empty();
  }

  @Override
  public Optional<String> rejection(OwnedJob job, Submission submission, MemoryRequest memory)
      throws IOException {
    List<String> words =
        new ArrayList<>(
            List.of(
                "sbatch", "--test-only", "--output=/dev/null", "--wrap=true", memory.toString()));
    words.addAll(submission.shape());
    SlurmCommand.Result result = run(job, words);
    return result.exitCode() == 0
        ? Optional.empty()
        : Optional.of(
            result
                .output()
                .substring(result.output().lastIndexOf('\n') + 1)
                .replaceFirst("^allocation failure: ", ""));
  }

  @Override
  public void requeue(OwnedJob job) throws IOException {
    require(job, "scontrol", "requeue", "Incomplete", job.shown());
  }

  @Override
  public void setMemory(OwnedJob job, MemoryRequest memory) throws IOException {
    require(
        job,
        "scontrol",
        "update",
        "JobId=" + job.shown(),
        (memory.isPerNode() ? "MinMemoryNode=" : "MinMemoryCPU=") + (memory.bytes() >> 20));
  }

  @Override
  public void cancel(OwnedJob job) throws IOException {
    require(job, "scancel", job.shown());
  }
}
