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
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.IdSet;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.Layout.Branch;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.JobState;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.leftovers.Leftovers;
import org.stepfence.proctrack.plan.Limit;

/**
 * Finds the steps in our state, and asks the kernel about each level. It takes no lock.
 *
 * @param users whose jobs are read
 * @param asking a step that is shown just the rest of its own job
 */
record StatusReader(
    AllJobs all,
    LongFunction<Optional<String>> userNames,
    LongPredicate users,
    Optional<StepKey> asking) {

  private record Saved(long id, String name, long uid, boolean enforced, List<StepState> steps) {}

  Status read() {
    List<Leftovers.Held> held = asking.isPresent() ? List.of() : all.leftovers.held(users);
    return new Status(
        seconds(Instant.now()), all.store.nodes().stream().map(name -> node(name, held)).toList());
  }

  private static String seconds(Instant time) {
    return Instant.ofEpochSecond(time.getEpochSecond()).toString();
  }

  private Status.Node node(String name, List<Leftovers.Held> held) {
    Map<Long, List<Saved>> byUser =
        all.store.jobs(name).stream()
            .filter(job -> asking.isEmpty() || isAsking(job, asking.get()))
            .flatMap(folder -> saved(folder).stream())
            .filter(job -> users.test(job.uid()))
            .collect(Collectors.groupingBy(Saved::uid, TreeMap::new, Collectors.toList()));
    List<Status.User> rows =
        byUser.entrySet().stream().map(user -> user(user.getKey(), user.getValue())).toList();
    int processes = processes(rows.stream().map(Status.User::fence));
    return new Status.Node(
        name,
        newest(byUser.values().stream().flatMap(List::stream))
            .map(step -> fence(step.memory().root(), step.layout().cpuset().root(), processes, 0))
            .orElse(null),
        rows,
        held.stream().filter(left -> left.node().equals(name)).map(this::leftover).toList());
  }

  private static boolean isAsking(Job job, StepKey step) {
    return job.id() == step.jobId() && job.node().equals(step.node());
  }

  private Status.Leftover leftover(Leftovers.Held held) {
    return new Status.Leftover(
        held.uid(),
        userNames.apply(held.uid()).orElse(null),
        held.size().bytes(),
        held.lastJob(),
        held.culprit().orElse(null));
  }

  private Optional<Saved> saved(Job folder) {
    List<StepState> steps =
        folder.steps().stream().filter(step -> !asking.equals(Optional.of(step.key()))).toList();
    // A job that has no step here may well be over, and only the controller could tell.
    if (steps.isEmpty() && !folder.isLive(all.cgroups.proc())) {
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
    Optional<Path> cgroup = step.memory().user();
    Branch cpuset = step.layout().cpuset();
    if (cgroup.isPresent()) {
      return fence(cgroup.get(), cpuset.user().orElse(cpuset.root()), processes(jobs.stream()), 0);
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
    Optional<StepState> newest = newest(Stream.of(job));
    Status.Figures fence = newest.map(step -> jobFence(step, processes)).orElse(null);
    Long allocated =
        newest
            .filter(step -> step.limit("job_borrowing").isPresent())
            .flatMap(StepState::share)
            .map(Size::bytes)
            .orElse(null);
    Long borrowed =
        fence == null || allocated == null
            ? null
            : Long.valueOf(Math.max(0, fence.unreclaimableBytes() - allocated));
    return new Status.Job(job.id(), job.name(), job.enforced(), fence, allocated, borrowed, steps);
  }

  private Status.Figures jobFence(StepState step, int processes) {
    Path job = step.memory().job();
    return fence(job, step.layout().cpuset().job(), processes, hugePages(job));
  }

  private Status.Step step(StepState step) {
    Branch memory = step.memory();
    Branch cpuset = step.layout().cpuset();
    Path tracked = step.tracked();
    List<Status.Task> tasks = new ArrayList<>();
    for (int i = 0; i < memory.tasks().size(); i++) {
      Path task = memory.tasks().get(i);
      if (memory.isAlone(i)) {
        tasks.add(
            new Status.Task(
                step.ranks().get(i),
                fence(task, cpuset.tasks().get(i), all.cgroups.processes(task).size(), 0)));
      }
    }
    return new Status.Step(
        step.key().stepId().toString(),
        memory.own() ? Status.Tree.OWN : Status.Tree.SLURM,
        seconds(step.started()),
        all.cgroups.tracker().isFrozen(tracked),
        !step.isLive(all.cgroups.proc()),
        all.store
            .job(step.key().node(), step.key().jobId())
            .has(Job.Mark.THRASHING, step.key().stepId()),
        fence(
            memory.step(),
            cpuset.step(),
            all.cgroups.processes(tracked).size(),
            hugePages(tracked)),
        tasks);
  }

  private long hugePages(Path cgroup) {
    return all.cgroups.chargesHugePages()
            || all.cgroups.kernel().field(Path.of("/proc/meminfo"), "Hugetlb:").orElse(0) == 0
        ? 0
        : all.cgroups.proc().hugePages(all.cgroups.statuses(cgroup), all.errand);
  }

  private Status.Figures fence(Path memory, Path cpuset, int processes, long hugePages) {
    MemoryUse use = all.cgroups.memory().use(memory).orElse(MemoryUse.NONE);
    return new Status.Figures(
        memory.toString(),
        all.cgroups.memory().limit(memory).map(Size::bytes).orElse(null),
        all.cgroups.memory().current(memory).orElse(Size.ZERO).bytes(),
        use.held(),
        use.files(),
        all.cgroups.memory().peak(memory).map(Size::bytes).orElse(null),
        all.cgroups.cpus(cpuset).map(IdSet::toString).orElse(null),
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
