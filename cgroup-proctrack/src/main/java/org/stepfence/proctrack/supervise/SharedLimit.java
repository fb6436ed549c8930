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
      Optional<JobState> state = job.state();
      List<StepState> steps = job.steps();
      if (state.isEmpty() || steps.isEmpty()) {
        continue;
      }
      Member member = new Member(job, state.get(), steps);
      Branch memory = member.memory();
      for (Path cgroup : List.of(memory.quota(state.get().uid()), memory.root())) {
        boolean hasCgroup = cgroup.equals(memory.root()) || memory.user().isPresent();
        wanted
            .getOrDefault(cgroup, Optional.empty())
            .map(limit -> new SharedLimit(cgroup, hasCgroup, limit, new ArrayList<>()))
            .ifPresent(fresh -> limits.computeIfAbsent(cgroup, key -> fresh).jobs().add(member));
      }
    }
    return List.copyOf(limits.values());
  }

  long bytes() {
    return limit.size().bytes();
  }

  boolean isCap() {
    return limit.kind() != LimitKind.USER_QUOTA;
  }
}
