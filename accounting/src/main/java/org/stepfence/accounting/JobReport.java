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
 * The text of {@code stepfence report JOB}: how the job ended, one summary with one advice, and
 * then the first kills and steps.
 */
public final class JobReport {
  private static final int MOST_SHOWN = 20;

  private final boolean asOneStep;
  private final List<String> lines = new ArrayList<>();
  private final Map<Long, RecordedJob> jobs = new LinkedHashMap<>();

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
      lines.add(Entry.local(entry.time()) + " " + own.get(0));
      lines.addAll(own.subList(1, own.size()));
    }
    // Only the last run of a requeued job says what the job needs now.
    RecordedJob job = jobs.get(entry.job());
    if (job == null || job.uid != entry.uid() || RecordedJob.runOf(entry) > job.run) {
      job =
          new RecordedJob(
              entry,
              asOneStep,
              job == null || job.uid != entry.uid() ? List.of() : job.digest().runs());
      jobs.put(entry.job(), job);
    }
    if (RecordedJob.runOf(entry) == job.run) {
      job.add(entry);
    }
  }

  /**
   * Whether the job had other nodes, or is a whole array whose other elements may have run
   * elsewhere.
   */
  public boolean mayLackPartOf(JobId id) {
    return !isWhole()
        || (id.part().isEmpty()
            && jobs.values().stream().anyMatch(job -> job.name().startsWith(id + "_")));
  }

  private boolean isWhole() {
    return jobs.values().stream().allMatch(RecordedJob::isWhole);
  }

  /**
   * The digests of Slurm's accounting give the summary, if they know more than the records.
   *
   * @param states of all jobs that Slurm's accounting has under the id, by how it shows them
   */
  public List<String> lines(
      List<JobDigest.Named> digests, Map<String, String> states, LongFunction<String> users) {
    boolean knowMore = digests.size() > jobs.size() || (!digests.isEmpty() && !isWhole());
    List<String> all = new ArrayList<>();
    if (knowMore) {
      all.addAll(answer(digests, states));
      all.addAll(DigestText.lines(digests));
    } else {
      all.addAll(summaries(states, users));
    }
    if (!lines.isEmpty()) {
      all.add("");
      all.addAll(lines);
    }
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
  private List<String> summaries(Map<String, String> states, LongFunction<String> users) {
    Map<Long, List<RecordedJob>> byUser =
        jobs.values().stream()
            .collect(
                Collectors.groupingBy(job -> job.uid, LinkedHashMap::new, Collectors.toList()));
    List<String> all = new ArrayList<>();
    byUser.forEach(
        (uid, own) -> {
          if (byUser.size() > 1) {
            all.add(
                "Of "
                    + users.apply(uid)
                    + ", whose job is not the only one that was recorded under this name:");
          }
          all.addAll(summary(own, byUser.size() > 1 ? Map.of() : states));
        });
    return all;
  }

  private static List<String> answer(List<JobDigest.Named> digests, Map<String, String> states) {
    Map<String, String> others = new HashMap<>(states);
    digests.forEach(job -> others.remove(job.job()));
    // The records may know a job that is no array under another name.
    others.keySet().removeIf(id -> !id.contains("_") || states.size() == 1);
    return DigestText.answer(digests, others);
  }

  private List<String> summary(List<RecordedJob> own, Map<String, String> states) {
    RecordedJob first = own.get(0);
    if (asOneStep && own.size() == 1) {
      return SummaryText.ending(
          new Rows("job " + first.name() + ", in this step:"), first.summary());
    }
    List<JobDigest.Named> digests = own.stream().map(RecordedJob::digest).toList();
    List<String> all = new ArrayList<>(asOneStep ? List.of() : answer(digests, states));
    all.addAll(
        own.size() > 1
            ? DigestText.lines(digests)
            : SummaryText.ofJob(first.name(), first.summary(), null));
    return all;
  }
}
