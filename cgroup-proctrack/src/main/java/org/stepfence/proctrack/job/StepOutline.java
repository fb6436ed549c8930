package org.stepfence.proctrack.job;

import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.JobInfo;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.accounting.Outcome;
import org.stepfence.accounting.Sized;
import org.stepfence.accounting.StepRecord;
import org.stepfence.accounting.StepRecord.StepRequest;
import org.stepfence.accounting.WatchOnly;
import org.stepfence.api.ArrayElement;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.spi.StepHost;

/**
 * A step that has started, with or without a fence, and what its records say of it and its job.
 *
 * @param resumed whether another JVM served its launch, or began to
 * @param togetherBytes as in a {@link StepRequest}; 0 for a step with no memory option of its own
 */
public record StepOutline(
    StepKey key,
    StepHost host,
    Job job,
    JobState jobState,
    StepShape shape,
    Plan plan,
    long togetherBytes,
    boolean resumed) {
  private static final int LONGEST_WORD = 128;

  /** The job's id as Slurm shows it; null if that is just its number. */
  public @Nullable String specialJobName() {
    String name = shownJob();
    return name.equals(Long.toString(key.jobId())) ? null : name;
  }

  public String shownJob() {
    // The extern step has no variables, and learns the name only from a later step.
    return jobState.run().map(JobState.Run::name).orElseGet(job::name);
  }

  public <T> T setting(Setting<T> name) {
    return jobState.settings().get(name);
  }

  public boolean is(StepId id) {
    return key.stepId().equals(id);
  }

  /** All of the job's nodes. The extern step runs on each. */
  public int jobNodes() {
    return (int)
        Math.max(
            shape.nodeCount(),
            Math.min(Integer.MAX_VALUE, shape.number("SLURM_JOB_NUM_NODES").orElse(1)));
  }

  /** Takes the step out of the memory that its job's steps ask for together. */
  public void withdrawRequest() {
    if (togetherBytes > 0) {
      job.change(key.stepId(), state -> state.with(0, state.toldKills()));
    }
  }

  public JobInfo jobInfo() {
    Optional<Sized> sized = jobState.settings().sized();
    Optional<MemoryRequest> request = sized.map(Sized::asked).or(() -> jobRequest(shape, plan));
    Long asked = plan.share().map(Size::bytes).orElse(null);
    if (asked == null && request.isPresent() && !request.get().per().equals(MemoryRequest.GPU)) {
      asked =
          request.get().bytes()
              * (request.get().isPerNode() ? 1 : Math.max(1, plan.jobCpus().size()));
    }
    return new JobInfo(
        word("SLURM_JOB_NAME"),
        word("SLURM_JOB_PARTITION"),
        word("SLURM_JOB_ACCOUNT"),
        shape.element().map(ArrayElement::arrayJobId).orElse(null),
        key.stepId() == StepId.Special.EXTERN
            ? job.run().map(JobState.Run::restarts).orElse(0L)
            : shape.restartCount(),
        key.stepId() == StepId.Special.EXTERN || shape.number("SLURM_JOB_NUM_NODES").isPresent()
            ? jobNodes()
            : 0,
        jobState.firstSeen().toString(),
        request.orElse(null),
        asked,
        plan.jobCpus().size(),
        plan.effectiveJob().map(Limit::recorded).orElse(null),
        request.isPresent() && request.get().per().equals(MemoryRequest.CPU)
            ? submittedPerCpu(request.get().bytes())
            : null,
        sized.orElse(null),
        jobState.settings().takesSizedJobs() ? true : null);
  }

  /** As {@link JobInfo#submittedBytes}. */
  private @Nullable Long submittedPerCpu(long bytes) {
    String given = shape.variables().getOrDefault("SLURM_STEPFENCE_PER_CPU", "");
    // A script's steps do not get the variable, and its own record says it all.
    if (given.isEmpty() && !shape.isScript() && !shape.isWholeJob()) {
      return null;
    }
    if (shape.restartCount() > 0 && !plan.retrySizes().isEmpty()) {
      return 0L;
    }
    if (!given.matches("[0-9]{1,9}[KMGT]?")) {
      return given.equals("none") ? null : Long.valueOf(0);
    }
    long submitted = Size.parse(given).bytes();
    return submitted == bytes ? null : Long.valueOf(submitted > bytes ? submitted : 0);
  }

  private @Nullable String word(String variable) {
    return shorten(shape.variables().get(variable));
  }

  private static @Nullable String shorten(@Nullable String word) {
    return word == null || word.length() <= LONGEST_WORD ? word : word.substring(0, LONGEST_WORD);
  }

  /** {@code taskBytes} is what its hungriest task needs. */
  public StepRequest request(long taskBytes) {
    double alert =
        Math.min(
            plan.warnAtPercent().orElse(100.0),
            plan.signal().isPresent() ? plan.signal().get().percent() : 100);
    long each =
        Math.max(
            plan.promised().orElse(Size.ZERO).bytes(),
            plan.tasksDivideStep() ? (long) (taskBytes * (100 / alert)) : 0);
    String command =
        key.stepId() instanceof StepId.Numbered && !shape.commandStart().isEmpty()
            ? shape.commandStart().get(0)
            : null;
    return new StepRequest(
        command == null ? null : shorten(command.substring(command.lastIndexOf('/') + 1)),
        ownRequest(shape, plan).orElse(null),
        plan.stepShare().map(Size::bytes).orElse(null),
        togetherBytes == 0 ? null : togetherBytes,
        each == 0 ? null : (long) Math.min(Size.LARGEST, (double) each * plan.tasks().size()),
        alert < 100 ? Double.valueOf(alert) : null);
  }

  /** For a step under {@code Enforce=no} that has no cgroup to read. */
  public StepRecord unmeasured() {
    return new StepRecord(
        Instant.now().toString(),
        key.node(),
        key.jobId(),
        specialJobName(),
        key.stepId().toString(),
        key.uid(),
        plan.tasks().size(),
        shape.nodeCount(),
        0,
        shape.isScript(),
        plan.effectiveStep().map(Limit::recorded).orElse(null),
        null,
        null,
        0,
        0,
        null,
        null,
        null,
        plan.stepCpus().size(),
        null,
        0,
        false,
        1,
        List.of(),
        null,
        jobInfo(),
        request(0),
        null,
        null,
        null,
        new WatchOnly(null, plan.unmetMinimum().orElse(null)),
        null,
        Outcome.NONE);
  }

  private static Optional<MemoryRequest> jobRequest(StepShape shape, Plan plan) {
    // In 22.05, an srun that makes the allocation sets no variable.
    Optional<MemoryRequest> given =
        shape.isWholeJob() ? option(shape, plan.share(), false) : Optional.empty();
    // A job that was submitted from another inherits that one's variable beside its own.
    for (String per : List.of(MemoryRequest.NODE, MemoryRequest.CPU, MemoryRequest.GPU)) {
      MemoryRequest request =
          new MemoryRequest(
              per, shape.number("SLURM_MEM_PER_" + per.toUpperCase(Locale.ROOT)).orElse(0) << 20);
      if (given.isEmpty() && explains(request, plan.share())) {
        return Optional.of(request);
      }
    }
    return given;
  }

  private static boolean explains(MemoryRequest request, Optional<Size> share) {
    return request.bytes() > 0
        && (share.isEmpty()
            || (request.isPerNode()
                ? share.get().bytes() == request.bytes()
                : share.get().bytes() % request.bytes() == 0));
  }

  /**
   * The word may also be an argument of the step's program, which then does not fit what Slurm
   * allocated. In a sized job, rounding hides that.
   */
  private static Optional<MemoryRequest> option(
      StepShape shape, Optional<Size> share, boolean isRounded) {
    String[] word = shape.memoryOption().split("=", 3);
    try {
      if (word.length < 2) {
        return Optional.empty();
      }
      String per =
          word[0].equals("--mem")
              ? MemoryRequest.NODE
              : word[0].startsWith("--mem-per-g") ? MemoryRequest.GPU : MemoryRequest.CPU;
      long roundedUp = (Size.parse(word[1]).bytes() + (1 << 20) - 1) >> 20 << 20;
      MemoryRequest request = new MemoryRequest(per, roundedUp);
      return explains(request, share) || isRounded ? Optional.of(request) : Optional.empty();
    } catch (IllegalArgumentException noSize) {
      return Optional.empty();
    }
  }

  /** The memory option without which its srun would have had more or less than it has. */
  public static Optional<MemoryRequest> ownRequest(StepShape shape, Plan plan) {
    if (!(shape.stepId() instanceof StepId.Numbered)
        || plan.stepShare().isEmpty()
        || shape.isWholeJob()) {
      return Optional.empty();
    }
    Optional<MemoryRequest> given = option(shape, plan.stepShare(), plan.isSized());
    // A variable in srun's environment can stand for the option.
    long bytes = plan.stepShare().get().bytes();
    boolean byVariable =
        bytes < plan.share().orElse(Size.ZERO).bytes()
            && shape.number("SLURM_MEM_PER_NODE").isPresent()
            && jobRequest(shape, plan).filter(inherited -> !inherited.isPerNode()).isEmpty();
    return given.isEmpty() && byVariable
        ? Optional.of(new MemoryRequest(MemoryRequest.NODE, bytes))
        : given;
  }
}
