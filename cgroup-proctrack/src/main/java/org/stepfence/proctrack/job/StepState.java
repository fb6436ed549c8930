package org.stepfence.proctrack.job;

import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.Layout;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;

/**
 * What it takes to show a step, to go on watching it, and to clean up after it.
 *
 * @param limits the effective limits: {@code node}, {@code user}, {@code job}, {@code step}, and
 *     {@code task_RANK} for tasks with one of their own. In a job that may borrow, {@code
 *     job_borrowing} and {@code step_borrowing} are those with the loan.
 * @param share the job's reservation, as in its plan
 * @param jobCpus how many the job has on this node; 0 if that is unknown
 * @param askedBytes its memory, while its tasks run and if it gave a memory option of its own
 * @param toldKills for each cgroup, how many of its kills the user has been told
 */
public record StepState(
    StepKey key,
    Proc.Identity slurmstepd,
    Instant started,
    List<Integer> ranks,
    Layout layout,
    Map<String, Limit> limits,
    Optional<Size> share,
    int jobCpus,
    long askedBytes,
    Map<Path, Long> toldKills) {

  public static StepState of(
      StepKey key,
      Proc.Identity slurmstepd,
      List<Integer> ranks,
      Layout layout,
      Plan plan,
      long askedBytes) {
    Map<String, Limit> limits = new LinkedHashMap<>();
    put(limits, "node", plan.node());
    put(limits, "user", plan.user());
    put(limits, "job", plan.effectiveJob());
    put(limits, "step", plan.effectiveStep());
    put(limits, "job_borrowing", plan.job().filter(any -> plan.loan().isPresent()));
    put(limits, "step_borrowing", plan.step().filter(any -> plan.loan().isPresent()));
    for (int i = 0; i < ranks.size(); i++) {
      put(limits, "task_" + ranks.get(i), plan.ownLimitOf(i));
    }
    return new StepState(
        key,
        slurmstepd,
        Instant.now(),
        ranks,
        layout,
        limits,
        plan.reservation(),
        plan.jobCpus().size(),
        askedBytes,
        Map.of());
  }

  /** For a step that runs unfenced without a plan. */
  public static StepState unplanned(StepKey key, Proc.Identity slurmstepd) {
    return new StepState(
        key,
        slurmstepd,
        Instant.now(),
        List.of(),
        Layout.NONE,
        Map.of(),
        Optional.empty(),
        0,
        0,
        Map.of());
  }

  private static void put(Map<String, Limit> limits, String level, Optional<Limit> limit) {
    limit.ifPresent(known -> limits.put(level, known));
  }

  /** Whether the step's slurmstepd still runs. */
  public boolean isLive(Proc proc) {
    return proc.isAlive(slurmstepd);
  }

  /** With every rank raised alike, so that the first is this one. */
  public StepState withFirstRank(int first) {
    int shift = first - ranks.get(0);
    Map<String, Limit> shifted = new LinkedHashMap<>(limits);
    ranks.forEach(rank -> shifted.remove("task_" + rank));
    ranks.forEach(rank -> put(shifted, "task_" + (rank + shift), limit("task_" + rank)));
    return with(ranks.stream().map(rank -> rank + shift).toList(), shifted, askedBytes, toldKills);
  }

  public Optional<Limit> limit(String level) {
    return Optional.ofNullable(limits.get(level));
  }

  public StepState with(long asked, Map<Path, Long> told) {
    return with(ranks, limits, asked, Map.copyOf(told));
  }

  private StepState with(
      List<Integer> raised, Map<String, Limit> held, long asked, Map<Path, Long> told) {
    return new StepState(
        key, slurmstepd, started, raised, layout, held, share, jobCpus, asked, told);
  }

  /** Where its memory is limited. */
  public Branch memory() {
    return layout.memory();
  }

  /** The cgroup that holds all of its processes. */
  public Path tracked() {
    return layout.tracked().step();
  }
}
