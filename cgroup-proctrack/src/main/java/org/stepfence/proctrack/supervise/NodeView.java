package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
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
      return steps.get(0).share();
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

  private record Listed(List<String> files, Map<StepId, StepState> steps, Optional<Job> job) {}

  private final Store store;
  private final Map<JobFolder, Listed> known = new HashMap<>();
  private final Queue<Map.Entry<JobFolder, StepId>> renewed = new ConcurrentLinkedQueue<>();

  NodeView(Store store) {
    this.store = store;
  }

  /** From any thread: a requeued job may have files of the same names as before. */
  void forget(JobFolder job, StepId step) {
    renewed.add(Map.entry(job, step));
  }

  /** The limits that have jobs under them. It parses only the steps that are new. */
  List<SharedLimit> read() {
    for (Map.Entry<JobFolder, StepId> step; (step = renewed.poll()) != null; ) {
      Listed listed = known.get(step.getKey());
      if (listed != null) {
        listed.steps().remove(step.getValue());
        known.put(step.getKey(), new Listed(List.of(), listed.steps(), Optional.empty()));
      }
    }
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
        listed = list(folder, files, listed == null ? Map.of() : listed.steps());
        known.put(folder, listed);
      }
      listed.job().ifPresent(jobs::add);
    }
    return jobs;
  }

  private Listed list(JobFolder folder, List<String> files, Map<StepId, StepState> before) {
    Optional<JobState> state = folder.state();
    Map<StepId, StepState> steps = new HashMap<>();
    for (StepId id : JobFolder.stepsAmong(files)) {
      // An embedded JVM does not tell us when a requeued job starts a step of the same name.
      Optional.ofNullable(before.get(id))
          .filter(step -> state.isPresent() && !step.started().isBefore(state.get().firstSeen()))
          .or(() -> folder.step(id))
          .ifPresent(step -> steps.put(id, step));
    }
    List<StepState> oldestFirst =
        steps.values().stream().sorted(Comparator.comparing(StepState::started)).toList();
    return new Listed(
        files,
        steps,
        state.filter(job -> !steps.isEmpty()).map(job -> new Job(folder, job, oldestFirst)));
  }
}
