package org.stepfence.accounting;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.spi.Text;

/**
 * One process that was killed for memory.
 *
 * @param peakBytes the peak under that limit, with cache
 * @param otherStepsBytes for a limit that the job's steps share, what each of the others held
 * @param sharing for a limit that jobs share, what each held
 * @param ended the {@code --fence-oom} that applied
 * @param largest the job's largest processes on this node, with the one that was killed
 * @param inFiles if much of the memory was shared, whether it may be in tmpfs files or segments
 * @param gaveWay true if other jobs needed the memory, and this one was within its share or
 *     borrowed; else null
 */
public record KillRecord(
    String time,
    String node,
    long job,
    @Nullable String jobName,
    String step,
    long uid,
    @Nullable Integer rank,
    @Nullable Long pid,
    @Nullable String process,
    @Nullable LimitRecord limit,
    @Nullable Long peakBytes,
    @Nullable UseRecord use,
    Map<String, Long> otherStepsBytes,
    @Nullable SharingRecord sharing,
    String ended,
    @Nullable JobInfo jobInfo,
    @Nullable List<ProcessRecord> largest,
    @Nullable Boolean inFiles,
    @Nullable Boolean gaveWay)
    implements Entry {

  private static final int MOST_STEPS_NAMED = 3;

  /** A process, with the memory that it had in RAM. */
  public record ProcessRecord(long pid, String name, long bytes) {
    private String text() {
      return Text.quoted(name) + " (" + pid + ") " + new Size(bytes);
    }
  }

  @Override
  public List<String> lines() {
    List<String> lines = new ArrayList<>();
    lines.add(cause());
    if (use != null) {
      // A sample is the step's own, and the kernel's figures are those under the limit.
      String holder = use.sampled() || limit == null ? sampled() : limit.holder();
      String when = use.sampled() ? "when last sampled" : "then";
      lines.add(
          "In use " + when + ", by " + holder + ": " + use.text(/* withHugePages= */ true) + ".");
    }
    if (largest != null && !largest.isEmpty()) {
      String named = largest.stream().map(ProcessRecord::text).collect(Collectors.joining(", "));
      lines.add("The job's largest processes here: " + named + ".");
    }
    siblings().ifPresent(lines::add);
    if (sharing != null && limit != null) {
      sharing.addTo(lines, limit);
    }
    if (sharing == null || limit == null || !sharing.blamesLeftovers(limit)) {
      addAdvice(lines);
    }
    if (!ended.equals("process")) {
      lines.add("The whole " + ended + " is ended with it.");
    } else if (gaveWay == null && largest != null && largest.size() > 1) {
      lines.add("The job's other processes go on. If they hang without it, use --fence-oom=job.");
    }
    lines.replaceAll(line -> "  " + line);
    lines.add(0, where() + ": out of memory: " + victim() + " was killed.");
    return lines;
  }

  private String sampled() {
    return step.equals(StepId.Special.BATCH.toString())
            || step.equals(StepId.Special.INTERACTIVE.toString())
        ? "the job"
        : "the step";
  }

  private void addAdvice(List<String> lines) {
    // A memfd, a deleted file and a shared mapping go with their processes.
    if (Boolean.TRUE.equals(inFiles)) {
      lines.add("Files in /dev/shm or another tmpfs count as memory until they are removed.");
    }
    if (use != null && use.unwrittenBytes() > use.inUse() / 3) {
      lines.add("Data counts as memory until it is written, and the file system did not keep up.");
    }
    boolean borrowed =
        sharing != null && SharingRecord.Reason.BORROWED.toString().equals(sharing.chosenFor());
    if (limit != null) {
      MemoryRequest asked = jobInfo == null ? null : jobInfo.request();
      lines.add(
          asked != null && (borrowed || limit.limitKind().equals(Optional.of(LimitKind.JOB)))
              ? "Ask for more with " + asked.option() + " when you submit the job."
              : limit.advice());
    }
  }

  private String victim() {
    return (pid == null || process == null
            ? "a process (name unknown)"
            : "process " + pid + " " + Text.quoted(process))
        // A script is no rank, though the ranks that mpirun starts on its node are its children.
        + (rank == null || StepId.parse(step).orElse(null) instanceof StepId.Special
            ? ""
            : " of rank " + rank);
  }

  private String cause() {
    String peak = peakBytes == null ? "the peak is unknown" : "the peak was " + new Size(peakBytes);
    return (limit == null ? "Which limit it hit is unknown" : "It hit " + limit.text())
        + "; "
        + peak
        + ".";
  }

  private Optional<String> siblings() {
    long all = otherStepsBytes.values().stream().mapToLong(Long::longValue).sum();
    if (limit == null || !limit.isMuchTakenBy(all)) {
      return Optional.empty();
    }
    String largest =
        otherStepsBytes.entrySet().stream()
            .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
            .limit(MOST_STEPS_NAMED)
            .map(other -> "step " + other.getKey() + ": " + new Size(other.getValue()))
            .collect(Collectors.joining(", "));
    return Optional.of(
        "Other steps of this job share it, and held " + new Size(all) + " (" + largest + ").");
  }
}
