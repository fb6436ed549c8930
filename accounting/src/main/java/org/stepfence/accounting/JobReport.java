package org.stepfence.accounting;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import org.stepfence.api.StepId;
import org.stepfence.spi.Text;

/**
 * The text of {@code stepfence report JOB}: the first kills and steps, and then one summary with
 * one advice.
 */
public final class JobReport {
  private static final int MOST_SHOWN = 20;

  private final boolean asOneStep;
  private final List<String> lines = new ArrayList<>();
  private final Map<Long, RecordedJob> jobs = new LinkedHashMap<>();
  private final Map<Long, Long> restarts = new HashMap<>();
  private long kills;
  private long steps;

  /** {@code asOneStep} if it will be given the records of one step alone. */
  public JobReport(boolean asOneStep) {
    this.asOneStep = asOneStep;
  }

  /** In the order of time. */
  public void add(Entry entry) {
    // An idle extern step says nothing that the summary does not.
    boolean isIdle =
        entry instanceof StepRecord step
            && step.step().equals(StepId.Special.EXTERN.toString())
            && !asOneStep
            && !step.hadKill()
            && step.leftBytes() == null
            && step.needBytes() < 8 << 20;
    if (!isIdle && (entry instanceof KillRecord ? kills++ : steps++) < MOST_SHOWN) {
      List<String> own = entry.lines();
      lines.add(entry.time() + " " + own.get(0));
      lines.addAll(own.subList(1, own.size()));
    }
    // Only the last run of a requeued job says what the job needs now.
    long run = entry.jobInfo() == null ? 0 : entry.jobInfo().restarts();
    RecordedJob job = jobs.get(entry.job());
    if (job == null || job.uid() != entry.uid() || run > restarts.getOrDefault(entry.job(), 0L)) {
      job = new RecordedJob(entry, asOneStep);
      jobs.put(entry.job(), job);
      restarts.put(entry.job(), run);
    }
    if (run == restarts.getOrDefault(entry.job(), 0L)) {
      job.add(entry);
    }
  }

  public int jobCount() {
    return jobs.size();
  }

  /** Whether the id stands for a whole array, whose other elements may have run elsewhere. */
  public boolean isOfArray(JobId id) {
    return id.part().isEmpty()
        && jobs.values().stream().anyMatch(job -> job.name().startsWith(id + "_"));
  }

  /** Whether the records cover all of the job's nodes. */
  public boolean isWhole() {
    return jobs.values().stream().allMatch(RecordedJob::isWhole);
  }

  /** The kills and the steps. */
  public List<String> records() {
    List<String> all = new ArrayList<>(lines);
    if (kills > MOST_SHOWN || steps > MOST_SHOWN) {
      all.add(
          "Those are the first of "
              + Text.count(steps, "record")
              + " of steps and "
              + kills
              + " of kills; --json gives all, and JOB.STEP those of one step.");
    }
    return all;
  }

  /**
   * A step on another node can call itself any element of any array, so jobs of different users
   * never merge.
   */
  public List<String> summaries(LongFunction<String> users) {
    Map<Long, List<RecordedJob>> byUser =
        jobs.values().stream()
            .collect(
                Collectors.groupingBy(RecordedJob::uid, LinkedHashMap::new, Collectors.toList()));
    List<String> all = new ArrayList<>();
    byUser.forEach(
        (uid, own) -> {
          if (byUser.size() > 1) {
            all.add(
                "Of "
                    + users.apply(uid)
                    + ", whose job is not the only one that was recorded under this name:");
          }
          all.addAll(
              own.size() > 1
                  ? DigestText.lines(
                      own.stream()
                          .map(job -> JobDigest.of(job.summary()).named(job.name()))
                          .toList())
                  : summary(own.get(0)));
        });
    return all;
  }

  private List<String> summary(RecordedJob job) {
    JobSummary summary = job.summary();
    return asOneStep ? SummaryText.ending(summary) : SummaryText.ofJob(job.name(), summary, null);
  }
}
