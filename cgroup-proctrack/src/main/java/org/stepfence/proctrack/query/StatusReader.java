package org.stepfence.proctrack.query;

import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.IdSet;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.Branch;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.JobState;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.Threads.Errand;
import org.stepfence.proctrack.leftovers.Leftovers;
import org.stepfence.proctrack.plan.Limit;

/** Finds the steps in our state, and asks the kernel about each level. It takes no lock. */
record StatusReader(
    Store store,
    Cgroups cgroups,
    Leftovers leftovers,
    Errand errand,
    LongFunction<Optional<String>> userNames) {
  /** Whose jobs are read, and which of their steps. */
  interface Filter {
    Filter ALL = new Filter() {};

    default boolean hasJob(Job job) {
      return true;
    }

    default boolean hasUser(long uid) {
      return true;
    }

    default boolean hasLeftoversOf(long uid) {
      return hasUser(uid);
    }

    default boolean hasStep(StepKey step) {
      return true;
    }
  }

  private record Saved(long id, String name, long uid, boolean enforced, List<StepState> steps) {}

  Status read(Filter filter) {
    List<Leftovers.Held> held = leftovers.held(filter::hasLeftoversOf);
    return new Status(
        seconds(Instant.now()),
        store.nodes().stream().map(name -> node(name, held, filter)).toList());
  }

  private static String seconds(Instant time) {
    return Instant.ofEpochSecond(time.getEpochSecond()).toString();
  }

  private Status.Node node(String name, List<Leftovers.Held> held, Filter filter) {
    Map<Long, List<Saved>> byUser =
        store.jobs(name).stream()
            .filter(filter::hasJob)
            .flatMap(folder -> saved(folder, filter).stream())
            .filter(job -> filter.hasUser(job.uid()))
            .collect(Collectors.groupingBy(Saved::uid, TreeMap::new, Collectors.toList()));
    List<Status.User> users =
        byUser.entrySet().stream().map(user -> user(user.getKey(), user.getValue())).toList();
    int processes = processes(users.stream().map(Status.User::fence));
    return new Status.Node(
        name,
        newest(byUser.values().stream().flatMap(List::stream))
            .map(
                step ->
                    fence(step.layout().memory().root(), step.layout().cpuset().root(), processes))
            .orElse(null),
        users,
        held.stream().filter(left -> left.node().equals(name)).map(this::leftover).toList());
  }

  private Status.Leftover leftover(Leftovers.Held held) {
    return new Status.Leftover(
        held.uid(), userNames.apply(held.uid()).orElse(null), held.size().bytes(), held.lastJob());
  }

  private Optional<Saved> saved(Job folder, Filter filter) {
    List<StepState> steps =
        folder.steps().stream().filter(step -> filter.hasStep(step.key())).toList();
    // A job that has no step here may well be over, and only the controller could tell.
    if (steps.isEmpty() && !folder.isLive(cgroups.proc())) {
      return Optional.empty();
    }
    Optional<JobState> state = folder.state();
    String name = folder.name();
    return steps.isEmpty()
        ? state.map(
            job ->
                new Saved(folder.id(), name, job.uid(), job.settings().get(Setting.ENFORCE), steps))
        : Optional.of(new Saved(folder.id(), name, steps.get(0).key().uid(), true, steps));
  }

  private Status.User user(long uid, List<Saved> saved) {
    List<Status.Job> jobs = saved.stream().map(this::job).toList();
    List<Status.Figures> fences =
        jobs.stream().flatMap(job -> Stream.ofNullable(job.fence())).toList();
    return new Status.User(
        uid,
        userNames.apply(uid).orElse(null),
        newest(saved.stream()).map(step -> userFence(step, fences)).orElse(null),
        jobs);
  }

  private Status.Figures userFence(StepState step, List<Status.Figures> jobs) {
    Optional<Path> cgroup = step.layout().memory().user();
    Branch cpuset = step.layout().cpuset();
    if (cgroup.isPresent()) {
      return fence(cgroup.get(), cpuset.user().orElse(cpuset.root()), processes(jobs.stream()));
    }
    Limit quota = step.limits().get("user");
    return new Status.Figures(
        null,
        quota == null ? null : quota.size().bytes(),
        jobs.stream().mapToLong(Status.Figures::usedBytes).sum(),
        jobs.stream().mapToLong(Status.Figures::unreclaimableBytes).sum(),
        jobs.stream().mapToLong(Status.Figures::cacheBytes).sum(),
        null,
        null,
        processes(jobs.stream()),
        null);
  }

  private Status.Job job(Saved job) {
    List<Status.Step> steps = job.steps().stream().map(this::step).toList();
    int processes = processes(steps.stream().map(Status.Step::fence));
    return new Status.Job(
        job.id(),
        job.name(),
        job.enforced(),
        newest(Stream.of(job))
            .map(
                step ->
                    fence(
                        step.layout().memory().job(),
                        step.layout().cpuset().job(),
                        processes,
                        hugePages(step.layout().memory().job())))
            .orElse(null),
        steps);
  }

  private Status.Step step(StepState step) {
    Branch memory = step.layout().memory();
    Branch cpuset = step.layout().cpuset();
    Path tracked = step.layout().tracked().step();
    List<Status.Task> tasks = new ArrayList<>();
    for (int i = 0; i < memory.tasks().size(); i++) {
      Path task = memory.tasks().get(i);
      if (memory.isAlone(i)) {
        tasks.add(
            new Status.Task(
                step.ranks().get(i),
                fence(task, cpuset.tasks().get(i), cgroups.processes(task).size())));
      }
    }
    return new Status.Step(
        step.key().stepId().toString(),
        memory.own() ? Status.Tree.OWN : Status.Tree.SLURM,
        seconds(step.started()),
        cgroups.tracker().isFrozen(tracked),
        !step.isLive(cgroups.proc()),
        store
            .job(step.key().node(), step.key().jobId())
            .has(Job.Mark.THRASHING, step.key().stepId()),
        fence(memory.step(), cpuset.step(), cgroups.processes(tracked).size(), hugePages(tracked)),
        tasks);
  }

  private Status.Figures fence(Path memory, Path cpuset, int processes) {
    return fence(memory, cpuset, processes, 0);
  }

  private long hugePages(Path cgroup) {
    return cgroups.chargesHugePages()
            || cgroups.kernel().field(Path.of("/proc/meminfo"), "Hugetlb:").orElse(0) == 0
        ? 0
        : cgroups.proc().hugePages(cgroups.statuses(cgroup), errand);
  }

  private Status.Figures fence(Path memory, Path cpuset, int processes, long hugePages) {
    MemoryUse use = cgroups.memory().use(memory).orElse(MemoryUse.NONE);
    return new Status.Figures(
        memory.toString(),
        cgroups.memory().limit(memory).map(Size::bytes).orElse(null),
        cgroups.memory().current(memory).orElse(Size.ZERO).bytes(),
        use.held(),
        use.files(),
        cgroups.memory().peak(memory).map(Size::bytes).orElse(null),
        cgroups.cpus(cpuset).map(IdSet::toString).orElse(null),
        processes,
        use.recorded(hugePages, true));
  }

  private static Optional<StepState> newest(Stream<Saved> jobs) {
    return jobs.flatMap(job -> job.steps().stream()).max(Comparator.comparing(StepState::started));
  }

  private static int processes(Stream<Status.@Nullable Figures> fences) {
    return fences.mapToInt(fence -> fence == null ? 0 : fence.processes()).sum();
  }
}
