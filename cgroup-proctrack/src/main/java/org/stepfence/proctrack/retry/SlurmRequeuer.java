package org.stepfence.proctrack.retry;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.accounting.slurm.SlurmCommand;

/** Through squeue, sinfo, sbatch, scontrol and scancel. */
final class SlurmRequeuer implements Requeuer {
  private static final Duration DEADLINE = Duration.ofSeconds(60);

  /** Under a rate limit, a command tries again for ever. */
  private static final Duration USERS_DEADLINE = Duration.ofSeconds(20);

  /** The requeue waits for the trial, and is best made before the job ends. */
  private static final Duration TRIALS_DEADLINE = Duration.ofSeconds(5);

  private static final Duration LIMITS_LIFE = Duration.ofSeconds(10);

  /** Above this, a shell's codes stand for signals. */
  private static final int LAST_EXIT_CODE = 128;

  private static final List<String> TRIAL =
      List.of("sbatch", "--test-only", "--output=/dev/null", "--wrap=true");
  private static final String NOT_PENDING = "no longer pending";

  /** Slurm's words for a call that did not get through, or that met the job in another state. */
  private static final Pattern NO_VERDICT =
      Pattern.compile(
          "(?i)Unable to contact|timed out|Zero Bytes|standby mode|Rate limit|authentication"
              + "|Communication \\w+ failure|Message \\w+ failure|Connection re|missing socket"
              + "|temporarily|already finished|is pending execution|"
              + NOT_PENDING);

  private final Recent<String, ClusterLimits> limits = new Recent<>(LIMITS_LIFE);
  private final Recent<List<Object>, Optional<String>> trials = new Recent<>(Duration.ofMinutes(1));
  private final UserTurns turns = new UserTurns(USERS_DEADLINE, USERS_DEADLINE);

  private static SlurmCommand.Result asRoot(String... words) throws IOException {
    ProcessBuilder command = SlurmCommand.of(List.of(words));
    command.environment().keySet().removeIf(name -> name.startsWith("SCANCEL_"));
    command.environment().put("SLURM_TIME_FORMAT", "%s");
    return SlurmCommand.runInShell(DEADLINE, words[0], command);
  }

  private static SlurmCommand.Result asUser(OwnedJob job, Duration deadline, List<String> words)
      throws IOException {
    ProcessBuilder command = SlurmCommand.of(words);
    SlurmCommand.becomeUser(command, job.uid(), job.gid());
    return SlurmCommand.runInShell(deadline, words.get(0), command);
  }

  private static String outputOf(String command, SlurmCommand.Result result) throws IOException {
    if (result.exitCode() == 0) {
      return result.output();
    }
    IOException failure = SlurmCommand.failure(command, result);
    throw isVerdict(result) ? new Rejected(String.valueOf(failure.getMessage())) : failure;
  }

  // A command that was killed has said nothing.
  private static boolean isVerdict(SlurmCommand.Result failed) {
    return failed.exitCode() > 0
        && failed.exitCode() <= LAST_EXIT_CODE
        && !NO_VERDICT.matcher(failed.output()).find();
  }

  private static String require(String... words) throws IOException {
    return outputOf(words[0], asRoot(words));
  }

  @Override
  public Optional<JobView> look(OwnedJob job) throws IOException {
    // For a name such as 1030_2, squeue would fetch the whole array.
    SlurmCommand.Result result =
        asRoot(
            "squeue",
            "--noheader",
            "--noconvert",
            "--all",
            "--states=all",
            "--jobs=" + job.id(),
            "--Format=" + JobView.FORMAT);
    if (result.exitCode() != 0 && result.output().contains("Invalid job id")) {
      return Optional.empty();
    }
    return outputOf("squeue", result)
        .lines()
        .flatMap(line -> JobView.parse(job, line).stream())
        .findFirst();
  }

  @Override
  public OptionalLong askedPerCpu(JobView job) throws IOException {
    long id = job.owned().id();
    // Slurm 22.05 does not show the request of a running job.
    String tres =
        ClusterLimits.find(
                "(?m)^JobId=" + id + " .* ReqTRES=(\\S+)",
                require("scontrol", "--oneliner", "--all", "show", "job", Long.toString(id)))
            .orElse("");
    Optional<Long> cpus = ClusterLimits.find("^cpu=([1-9][0-9]{0,8})", tres).map(Long::valueOf);
    OptionalLong memory = JobView.memoryIn(tres);
    return cpus.isPresent() && memory.isPresent()
        ? OptionalLong.of(memory.getAsLong() / cpus.get())
        : OptionalLong.empty();
  }

  // No command shows them. But for a running job Slurm accepts the list of partitions that it
  // already has, which changes nothing, and refuses any other.
  @Override
  public boolean mayHaveOtherPartitions(JobView job) throws IOException {
    if (!job.isRunning()) {
      return true;
    }
    SlurmCommand.Result result =
        asRoot("scontrol", "update", "JobId=" + job.shown(), "Partition=" + job.text("Partition"));
    if (result.output().contains(NOT_PENDING)) {
      return true;
    }
    if (result.exitCode() != 0 && !isVerdict(result)) {
      throw SlurmCommand.failure("scontrol", result);
    }
    return false;
  }

  @Override
  public ClusterLimits limits(Duration age) throws IOException {
    return limits.get(
        "",
        age,
        () ->
            ClusterLimits.parse(
                require("scontrol", "show", "config"),
                require("scontrol", "--oneliner", "--all", "show", "partition"),
                require("sinfo", "--noheader", "--all", "--exact", "--format=%R;%m;%c")));
  }

  @Override
  public Optional<String> rejection(JobView job, long cpus, MemoryRequest memory) {
    List<String> words = new ArrayList<>(TRIAL);
    words.addAll(List.of(memory.toString(), "--ntasks=" + cpus));
    words.addAll(job.shape());
    try {
      return trials.get(List.of(job.owned().uid(), words), () -> trial(job.owned(), words));
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  private static Optional<String> trial(OwnedJob job, List<String> words) throws IOException {
    try {
      SlurmCommand.Result result = asUser(job, TRIALS_DEADLINE, words);
      String last = result.output().substring(result.output().lastIndexOf('\n') + 1);
      return isVerdict(result)
          ? Optional.of(last.replaceFirst("^allocation failure: ", ""))
          : Optional.empty();
    } catch (SlurmCommand.NoAnswer e) {
      return Optional.empty(); // This is kept too, so that the next element does not wait again.
    }
  }

  @Override
  public boolean exceedsSharedLimit(JobView job) throws IOException {
    String partition = job.partitions().get(0);
    String ofQos = GroupLimits.OF_QOS.get(job.reason());
    OptionalLong limit = OptionalLong.empty();
    if (ofQos != null) {
      String more =
          limits(LIMITS_LIFE).partition(partition).map(ClusterLimits.Partition::qos).orElse("");
      String names = job.text("QOS") + (more.isEmpty() ? "" : "," + more);
      limit = GroupLimits.ofQos(ofQos, accounting("flags=qos", "qos=" + names));
    } else if (job.reason().equals(GroupLimits.OF_ASSOCIATION)) {
      String associations = accounting("flags=assoc", "accounts=" + job.text("Account"));
      limit = GroupLimits.ofAssociation(job.owned().uid(), partition, associations);
    }
    return limit.isPresent()
        && JobView.memoryIn(job.text("tres-alloc")).orElse(0) > limit.getAsLong();
  }

  private static String accounting(String flags, String filter) throws IOException {
    return require("scontrol", "--oneliner", "show", "assoc_mgr", flags, filter);
  }

  @Override
  public void requeue(JobView job) throws IOException {
    if (job.isRunning()) {
      require("scontrol", "requeue", "Incomplete", job.shown());
    } else {
      require("scontrol", "requeue", job.shown());
    }
  }

  @Override
  public void startIn(JobView job, Duration time) throws IOException {
    require("scontrol", "update", "JobId=" + job.shown(), "StartTime=now+" + time.toSeconds());
  }

  // For a size that root has set, Slurm would waive the limits of the user's association and QOS.
  @Override
  public void setMemory(JobView job, MemoryRequest memory) throws IOException {
    List<String> words =
        List.of(
            "scontrol",
            "update",
            "JobId=" + job.shown(),
            (memory.isPerNode() ? "MinMemoryNode=" : "MinMemoryCPU=") + (memory.bytes() >> 20));
    outputOf(
        "scontrol",
        turns.take(job.owned().uid(), () -> asUser(job.owned(), USERS_DEADLINE, words)));
  }

  @Override
  public boolean couldStart(JobView job) throws IOException {
    List<String> words = new ArrayList<>(TRIAL);
    words.addAll(
        List.of(
            "--ntasks=" + job.cpus(),
            "--mem="
                + Math.max(1, JobView.memoryIn(job.text("tres-alloc")).orElse(0) / job.nodes())));
    words.addAll(job.shape());
    return asUser(job.owned(), USERS_DEADLINE, words).exitCode() == 0;
  }

  @Override
  public void setExcludedNodes(JobView job) throws IOException {
    require("scontrol", "update", "JobId=" + job.shown(), "ExcNodeList=" + job.text("ExcNodes"));
  }

  @Override
  public void cancel(JobView job) throws IOException {
    require("scancel", job.shown());
  }
}
