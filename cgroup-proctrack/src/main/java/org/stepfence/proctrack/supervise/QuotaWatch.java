package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.step.Machine;

/**
 * {@code UserMemoryQuota} in Slurm's v2 tree, which has no cgroup per user. When a user's jobs
 * together hold too much, the largest process of the newest is ended.
 */
final class QuotaWatch {
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(100);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);
  // We look again before jobs that take memory this fast could reach the quota.
  private static final long BYTES_PER_MILLI = 4L << 20;

  private record User(String node, long uid) {}

  private record Victim(StepWatch watch, long pid, Size size) {}

  private final Machine machine;
  private final Map<User, Long> dying = new HashMap<>();

  QuotaWatch(Machine machine) {
    this.machine = machine;
  }

  /** Checks every user, and gives the time until the next check. */
  Duration check(Collection<StepWatch> watches) {
    Map<User, List<StepWatch>> byUser =
        watches.stream()
            .filter(watch -> watch.step().memory().user().isEmpty())
            .collect(
                Collectors.groupingBy(
                    watch -> new User(watch.step().key().node(), watch.step().key().uid())));
    dying
        .entrySet()
        .removeIf(
            victim ->
                !byUser.containsKey(victim.getKey())
                    || !machine.proc().holdsMemory(victim.getValue()));
    long headroom = Long.MAX_VALUE;
    for (Map.Entry<User, List<StepWatch>> user : byUser.entrySet()) {
      headroom = Math.min(headroom, check(user.getKey(), user.getValue()));
    }
    return Duration.ofMillis(
        Math.max(
            SHORTEST_PAUSE.toMillis(),
            Math.min(LONGEST_PAUSE.toMillis(), headroom / BYTES_PER_MILLI)));
  }

  private long check(User user, List<StepWatch> watches) {
    Map<Path, List<StepWatch>> jobs = new LinkedHashMap<>();
    watches.stream()
        .sorted(
            Comparator.comparing((StepWatch watch) -> watch.step().jobState().firstSeen())
                .reversed())
        .forEach(
            watch ->
                jobs.computeIfAbsent(watch.step().jobCgroup(), job -> new ArrayList<>())
                    .add(watch));
    Optional<Limit> quota = jobs.values().iterator().next().get(0).step().plan().user();
    if (quota.isEmpty() || jobs.size() < 2) {
      return Long.MAX_VALUE; // The kernel holds a single job to the quota.
    }
    Cgroups cgroups = machine.cgroups();
    long allowed = quota.get().size().bytes();
    long withCache =
        jobs.keySet().stream()
            .mapToLong(job -> cgroups.memory().current(job).orElse(Size.ZERO).bytes())
            .sum();
    if (withCache <= allowed) {
      return allowed - withCache;
    }
    MemoryUse use =
        jobs.keySet().stream()
            .flatMap(job -> cgroups.memory().use(job).stream())
            .reduce(MemoryUse.NONE, MemoryUse::plus);
    if (use.unreclaimable().bytes() > allowed && !dying.containsKey(user)) {
      jobs.values().stream()
          .flatMap(steps -> largest(steps).stream())
          .findFirst()
          .filter(victim -> victim.watch().killForQuota(victim.pid(), use))
          .ifPresent(victim -> dying.put(user, victim.pid()));
    }
    return allowed - use.unreclaimable().bytes();
  }

  // The extern step's placeholder process must live, or Slurm would lose the job.
  private Optional<Victim> largest(List<StepWatch> steps) {
    return steps.stream()
        .flatMap(
            watch ->
                machine.cgroups().processes(watch.step().stepCgroup()).stream()
                    .filter(pid -> !watch.step().tasks().isEmpty() || !machine.proc().isRoots(pid))
                    .map(pid -> new Victim(watch, pid, machine.proc().residentSize(pid))))
        .max(Comparator.comparing(Victim::size));
  }
}
