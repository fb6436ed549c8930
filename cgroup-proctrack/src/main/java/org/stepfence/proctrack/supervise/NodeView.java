package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.state.Branch;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.JobState;
import org.stepfence.proctrack.state.StepState;
import org.stepfence.proctrack.state.Store;

/** The shared limits of this machine and the jobs under them, whichever JVM hosts their steps. */
final class NodeView {
  /** A job that has a step here. */
  record Job(JobFolder folder, JobState state, List<StepState> steps) {
    Branch memory() {
      return steps.get(0).layout().memory();
    }

    /** What Slurm scheduled for it, or else what it requested. */
    Optional<Size> share() {
      // A step of the first release has saved only its limit.
      return steps
          .get(0)
          .share()
          .or(
              () ->
                  Optional.ofNullable(steps.get(0).limits().get("job"))
                      .filter(limit -> limit.kind() == LimitKind.JOB)
                      .map(Limit::size));
    }

    int cpus() {
      return Math.max(1, steps.get(0).jobCpus());
    }
  }

  /**
   * A cap or a quota.
   *
   * @param hasCgroup false for a quota in Slurm's v2 tree, where {@code cgroup} is only a name
   */
  record SharedLimit(Path cgroup, boolean hasCgroup, Limit limit, List<Job> jobs) {
    long bytes() {
      return limit.size().bytes();
    }

    boolean isCap() {
      return limit.kind() != LimitKind.USER_QUOTA;
    }
  }

  private record Listed(List<String> files, Optional<Job> job) {}

  private final Store store;
  private final Map<JobFolder, Listed> known = new ConcurrentHashMap<>();

  NodeView(Store store) {
    this.store = store;
  }

  /** From any thread: a requeued job may have files of the same names as before. */
  void forget(JobFolder job) {
    known.remove(job);
  }

  /** The limits that have jobs under them. It parses only the jobs whose files have changed. */
  List<SharedLimit> read() {
    Map<Path, Optional<Limit>> wanted = store.wantedLimits();
    if (wanted.values().stream().allMatch(Optional::isEmpty)) {
      known.clear();
      return List.of();
    }
    Map<Path, SharedLimit> limits = new LinkedHashMap<>();
    for (Job job : jobs()) {
      Branch memory = job.memory();
      for (Path cgroup : List.of(memory.quota(job.state().uid()), memory.root())) {
        boolean hasCgroup = cgroup.equals(memory.root()) || memory.user().isPresent();
        wanted
            .getOrDefault(cgroup, Optional.empty())
            .map(limit -> new SharedLimit(cgroup, hasCgroup, limit, new ArrayList<>()))
            .ifPresent(fresh -> limits.computeIfAbsent(cgroup, key -> fresh).jobs().add(job));
      }
    }
    return List.copyOf(limits.values());
  }

  private List<Job> jobs() {
    List<JobFolder> folders =
        store.nodes().stream().flatMap(node -> store.jobs(node).stream()).toList();
    known.keySet().retainAll(Set.copyOf(folders));
    List<Job> jobs = new ArrayList<>();
    for (JobFolder folder : folders) {
      List<String> files = Store.names(folder.folder());
      Listed listed = known.get(folder);
      if (listed == null || !listed.files().equals(files)) {
        List<StepState> steps = folder.steps();
        listed =
            new Listed(
                files,
                folder
                    .state()
                    .filter(state -> !steps.isEmpty())
                    .map(state -> new Job(folder, state, steps)));
        known.put(folder, listed);
      }
      listed.job().ifPresent(jobs::add);
    }
    return jobs;
  }
}
