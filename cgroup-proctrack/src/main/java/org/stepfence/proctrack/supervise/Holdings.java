package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.KillRecord.ProcessRecord;
import org.stepfence.accounting.SharingRecord;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Memory;
import org.stepfence.proctrack.cgroup.MemorySample;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.plan.Limit;

/**
 * Who holds what under a shared limit at one moment.
 *
 * @param use of all jobs, and of what ended ones left, where a cgroup holds the limit
 * @param unfenced what none of the holders holds, such as a job with {@code Enforce=no}, but for
 *     shared memory
 * @param left the shared memory that belongs to no running job
 * @param unnamedPageTables on v1 and near the limit, those of the holders, which are in their use
 * @param steps the holders' steps, where no cgroup holds the limit and there are several holders
 */
record Holdings(
    SharedLimit shared,
    MemoryUse use,
    long unfenced,
    long left,
    long unnamedPageTables,
    List<Holder> holders,
    List<Step> steps) {
  private static final int MOST_HOLDERS_RECORDED = 32;
  private static final long LEAST_NEEDED_CACHE = 8 << 20;

  /** {@code share} is in bytes. */
  record Holder(SharedLimit.Member member, MemoryUse use, long share) {
    Job job() {
      return member.job();
    }

    long bytes() {
      return use.held();
    }

    boolean borrows() {
      return member.mayBorrow() && bytes() > share;
    }
  }

  /**
   * {@code cgroup} takes the step's stop line. The figures are in bytes.
   *
   * @param needsCache whether it maps its cache, or has had to read it again
   */
  record Step(Job job, Path cgroup, long held, long cache, boolean needsCache) {
    static Step read(Memory memory, Job job, StepState step) {
      // Slurm writes its own memory.high on the job and on the step's tasks, but none between.
      Path cgroup = Cgroups.parent(step.memory().step());
      MemorySample now = memory.sample(cgroup).orElse(MemorySample.EMPTY);
      long cache = now.use().files();
      return new Step(
          job,
          cgroup,
          now.held(),
          cache,
          Math.max(2 * now.mapped() - cache, now.refaulted()) >= LEAST_NEEDED_CACHE);
    }
  }

  static Holdings read(Cgroups cgroups, SharedLimit shared) {
    Memory memory = cgroups.memory();
    // Steps before jobs, or what a step takes in between would count both as its own and as free.
    List<Step> steps =
        shared.hasCgroup() || shared.jobs().size() < 2
            ? List.of()
            : shared.jobs().stream()
                .flatMap(
                    member ->
                        member.steps().stream().map(step -> Step.read(memory, member.job(), step)))
                .toList();
    double cpus = shared.jobs().stream().mapToInt(SharedLimit.Member::cpus).sum();
    List<Holder> holders = new ArrayList<>();
    MemoryUse sum = MemoryUse.NONE;
    // The total is read first, so that the growth in it has also reached the jobs' figures.

    Optional<MemoryUse> whole = shared.hasCgroup() ? memory.use(shared.cgroup()) : Optional.empty();
    boolean mayBeFull = whole.isPresent() && whole.get().atWorst().held() >= 0.8 * shared.bytes();
    long pageTables = 0;
    for (SharedLimit.Member member : shared.jobs()) {
      MemoryUse use = memory.use(member.memory().job()).orElse(MemoryUse.NONE);
      long tables = mayBeFull ? cgroups.unnamedPageTables(member.memory().job(), use) : 0;
      use = use.withPageTables(tables);
      pageTables += tables;
      long byCpus = (long) (shared.bytes() * (member.cpus() / cpus));
      holders.add(new Holder(member, use, member.share().map(Size::bytes).orElse(byCpus)));
      sum = sum.plus(use);
    }
    if (whole.isEmpty()) {
      return new Holdings(shared, sum, 0, 0, 0, holders, steps);
    }
    // The lesser of two readings, so that what a holder takes or frees meanwhile is not in it.
    MemoryUse again = memory.use(shared.cgroup()).orElse(MemoryUse.NONE);
    long unshared = Math.min(unshared(whole.get()), unshared(again));
    long unfenced = Math.max(0, unshared + pageTables - unshared(sum));
    if (unfenced >= shared.bytes() / 100) {
      // Both readings may have seen a burst that its job's own figure missed.
      List<Path> jobs = shared.jobs().stream().map(member -> member.memory().job()).toList();
      unfenced = Math.min(unfenced, unsharedBeside(jobs, shared.cgroup(), cgroups));
    }
    long left = Math.min(whole.get().shared(), again.shared()) - sum.shared();
    return new Holdings(
        shared,
        whole.get().withPageTables(pageTables),
        unfenced,
        Math.max(0, left),
        pageTables,
        holders,
        steps);
  }

  private static long unsharedBeside(List<Path> jobs, Path cgroup, Cgroups cgroups) {
    List<Path> below = jobs.stream().filter(job -> job.startsWith(cgroup)).toList();
    if (below.isEmpty()) {
      return cgroups.memory().use(cgroup).map(Holdings::unshared).orElse(0L);
    }
    return below.contains(cgroup)
        ? 0
        : cgroups.children(cgroup).stream()
            .mapToLong(child -> unsharedBeside(below, child, cgroups))
            .sum();
  }

  private static long unshared(MemoryUse use) {
    return use.held() - use.shared();
  }

  /** What counts against the limit. */
  long held() {
    return use.held();
  }

  /** As they are if the kernel gets none of the doubtful memory back. */
  Holdings atWorst() {
    List<Holder> worst =
        holders.stream()
            .map(one -> new Holder(one.member(), one.use().atWorst(), one.share()))
            .toList();
    return new Holdings(shared, use.atWorst(), unfenced, left, unnamedPageTables, worst, steps);
  }

  Holdings under(Limit limit) {
    var other = new SharedLimit(shared.cgroup(), shared.hasCgroup(), limit, shared.jobs());
    return new Holdings(other, use, unfenced, left, unnamedPageTables, holders, steps);
  }

  long bytesOf(Job job) {
    return holders.stream()
        .filter(holder -> holder.job().equals(job))
        .mapToLong(Holder::bytes)
        .sum();
  }

  /** For the record of a kill in {@code victim} that the service makes now. */
  SharingRecord sharing(Job victim, String chosenFor) {
    return sharing(victim, bytesOf(victim), bytesOfOthers(victim), chosenFor);
  }

  /**
   * For the record of an earlier kill by the kernel, which logs only the sum of all jobs. Every job
   * may have freed or taken memory since, so the victim's part is held to what is known of it.
   *
   * @param peak the most that the victim's job has ever held
   */
  SharingRecord sharing(Job victim, Optional<OomReport> kill, Optional<Size> peak) {
    long others = bytesOfOthers(victim);
    long rest =
        kill.flatMap(OomReport::use)
            .map(then -> then.held() + then.unwritten() - others - left - unfenced)
            .orElse(0L);
    long process = kill.flatMap(OomReport::victim).map(ProcessRecord::bytes).orElse(0L);
    long most = peak.map(Size::bytes).orElse(Long.MAX_VALUE);
    long own = Math.max(bytesOf(victim), Math.min(Math.max(rest, process), most));
    long freedByOthers = Math.max(0, rest - own);
    long room = Math.max(0, shared.bytes() - own);
    return sharing(victim, own, Math.min(others + freedByOthers, room), null);
  }

  private long bytesOfOthers(Job job) {
    return holders.stream().mapToLong(Holder::bytes).sum() - bytesOf(job);
  }

  private SharingRecord sharing(Job victim, long own, long ofOthers, @Nullable String chosenFor) {
    long others = holders.stream().filter(holder -> !holder.job().equals(victim)).count();
    List<SharingRecord.Holder> largest =
        holders.stream()
            .map(
                holder ->
                    new SharingRecord.Holder(
                        holder.job().id(),
                        holder.member().state().uid(),
                        holder.job().equals(victim) ? own : holder.bytes(),
                        holder.share()))
            .sorted(Comparator.comparingLong(SharingRecord.Holder::bytes).reversed())
            .limit(MOST_HOLDERS_RECORDED)
            .toList();
    return new SharingRecord(own, (int) others, ofOthers, left, chosenFor, largest);
  }
}
