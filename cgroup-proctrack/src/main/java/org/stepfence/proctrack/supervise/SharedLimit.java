package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.JobState;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.plan.Limit;

/**
 * A cap or a quota with the jobs under it, whichever JVM hosts their steps.
 *
 * @param hasCgroup false for a quota in Slurm's v2 tree, where {@code cgroup} is only a name
 */
record SharedLimit(Path cgroup, boolean hasCgroup, Limit limit, List<Member> jobs) {
  /** A job that has a fenced step, as it was when the limit was read. */
  record Member(Job job, JobState state, List<StepState> steps) {
    static Optional<Member> of(Job job) {
      List<StepState> steps = job.steps();
      return job.state()
          .filter(any -> !steps.isEmpty())
          .map(state -> new Member(job, state, steps));
    }

    boolean mayBorrow() {
      return steps.get(0).limit("job_borrowing").isPresent();
    }

    boolean hasLoan() {
      return job.has(Job.Mark.BORROWS);
    }

    Branch memory() {
      return steps.get(0).memory();
    }

    /** What Slurm scheduled for it, or else what it requested. */
    Optional<Size> share() {
      return steps.get(0).share();
    }

    int cpus() {
      return Math.max(1, steps.get(0).jobCpus());
    }
  }

  /** The limits that have jobs under them. */
  static List<SharedLimit> allIn(Store store) {
    Map<Path, Optional<Limit>> wanted = store.wantedLimits();
    Map<Path, SharedLimit> limits = new LinkedHashMap<>();
    for (Job job :
        wanted.values().stream().allMatch(Optional::isEmpty) ? List.<Job>of() : store.jobs()) {
      Member member = Member.of(job).orElse(null);
      if (member == null) {
        continue;
      }
      Branch memory = member.memory();
      for (Path cgroup : List.of(memory.quota(member.state().uid()), memory.root())) {
        boolean hasCgroup = cgroup.equals(memory.root()) || memory.user().isPresent();
        wanted
            .getOrDefault(cgroup, Optional.empty())
            .map(limit -> new SharedLimit(cgroup, hasCgroup, limit, new ArrayList<>()))
            .ifPresent(fresh -> limits.computeIfAbsent(cgroup, key -> fresh).jobs().add(member));
      }
    }
    return List.copyOf(limits.values());
  }

  /** The same, and the pool that a job below this root borrows from, if no cap stands for it. */
  static List<SharedLimit> withPool(Store store, Path root, Optional<Limit> pool) {
    List<SharedLimit> limits = new ArrayList<>(allIn(store));
    if (pool.isPresent() && limits.stream().noneMatch(limit -> limit.cgroup().equals(root))) {
      List<Member> jobs =
          store.jobs().stream()
              .flatMap(job -> Member.of(job).stream())
              .filter(member -> member.memory().root().equals(root))
              .toList();
      limits.add(new SharedLimit(root, true, pool.get(), jobs));
    }
    return limits;
  }

  boolean has(Job job) {
    return jobs.stream().anyMatch(member -> member.job().equals(job));
  }

  long bytes() {
    return limit.size().bytes();
  }

  boolean isCap() {
    return limit.kind() != LimitKind.USER_QUOTA;
  }
}
