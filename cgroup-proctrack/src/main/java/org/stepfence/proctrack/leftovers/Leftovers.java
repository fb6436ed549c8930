package org.stepfence.proctrack.leftovers;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.JobState;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.Log;

/** Notes the shared memory that each job leaves, and says how much of it is still there. */
public record Leftovers(Store store, Cgroups cgroups, SharedMemory memory) {
  private static final Log LOG = new Log(Leftovers.class);

  /** Less is not worth a word, and may be nothing but the lag of memory.stat. */
  private static final long LEAST = 1 << 20;

  private static final long MOST_FILES_AT_A_STEPS_END = 20_000;
  private static final long MOST_FILES = 500_000;
  private static final Duration JUST_NOW = Duration.ofSeconds(2);

  /** What one user's ended jobs still hold on one node. */
  public record Held(String node, long uid, Size size, long lastJob) {}

  /** The controller, which alone knows of a job that is in its prolog or between steps. */
  public interface Allocations {
    /** Throws on any doubt. */
    boolean hasJob(long uid, Set<String> nodes) throws IOException;
  }

  private LeftoverFiles files() {
    return new LeftoverFiles(store.folder().resolve("leftovers"), store.locks());
  }

  private Remover remover() {
    return new Remover(store, files(), cgroups.proc(), memory);
  }

  /** Marks a user whose job has no step left here, if the user may have anything to remove. */
  public void markForRemoval(long uid, Instant now, int rules) {
    remover().jobEnded(uid, now, rules);
  }

  /** Keeps the user's shared memory after all. */
  public void keep(long uid) {
    files().cancel(uid);
  }

  public boolean hasDue() {
    return !files().due().isEmpty();
  }

  /** Whether some user's job has only just ended, so that another sweep should follow soon. */
  public boolean isSettling(Instant now) {
    return remover().isSettling(now);
  }

  /** As {@link Remover#sweep}. */
  public List<Removal> removeDue(
      Allocations controller, Instant now, int rules, boolean eager, boolean dryRun) {
    return remover().sweep(controller, now, rules, eager, dryRun);
  }

  /** The shared memory in a job's cgroup, while that exists. */
  public Optional<Size> charged(Path job) {
    return cgroups.memory().use(job).map(use -> new Size(use.shared()));
  }

  /**
   * For a step whose processes are gone. Gives what its job has left, unless that is next to
   * nothing or another step runs, whose end will tell. Call it before the cgroups go.
   *
   * @param lastRead for when Slurm has removed the job's cgroup already
   */
  public Optional<Size> stepEnded(StepState step, Optional<Size> lastRead) {
    try {
      Optional<Size> now = charged(step.layout().memory().job());
      Optional<Size> charged = now.isPresent() ? now : lastRead;
      return charged.isPresent() ? note(step, charged.get()) : Optional.empty();
    } catch (RuntimeException | LinkageError e) {
      LOG.warn("cannot tell what shared memory step {} left: {}", step.key(), e.toString());
      return Optional.empty();
    }
  }

  private Optional<Size> note(StepState step, Size charged) {
    StepKey key = step.key();
    Job job = store.job(key.node(), key.jobId());
    LeftoverFiles.Left before = LeftoverFiles.Left.by(job);
    if (charged.bytes() < LEAST && before.bytes() == 0) {
      return Optional.empty();
    }
    boolean cgroupStays = false;
    for (StepState other : job.steps()) {
      StepId id = other.key().stepId();
      if (id.equals(key.stepId())) {
        continue;
      }
      if (id == StepId.Special.EXTERN) {
        cgroupStays = true;
      } else if (!cgroups.processes(other.layout().tracked().step()).isEmpty()) {
        return Optional.empty();
      }
    }
    Instant began = job.state().map(JobState::firstSeen).orElse(step.started());
    Inventory inventory = inventory(began, MOST_FILES_AT_A_STEPS_END);
    long owned = inventory.owned(key.uid());
    long found =
        Attribution.leftByJob(
            charged.bytes(), lag(), before.inRemovedCgroups(), owned, inventory.recent(key.uid()));
    long left = found < LEAST ? 0 : found;
    // Two steps that end together both get here, and the second must see what the first noted.
    long noted =
        files()
            .note(
                job,
                step,
                new LeftoverFiles.Left(left, cgroupStays ? before.inRemovedCgroups() : left),
                owned);
    if (left != noted) {
      LOG.info(
          "job {} of uid {} left {} of shared memory (tmpfs files or SysV segments) on {} at the end of step {}",
          key.jobId(),
          key.uid(),
          new Size(left),
          key.node(),
          key.stepId());
    }
    return left == 0 ? Optional.empty() : Optional.of(new Size(left));
  }

  /** For a kill just now: whether much of this shared memory may be in files or segments. */
  public boolean isInFiles(long uid, long sharedBytes) {
    // A script may have removed its file between the kill and this look.
    Instant changed = Instant.ofEpochMilli(memory.devShm().toFile().lastModified());
    if (changed.isAfter(Instant.now().minus(JUST_NOW))) {
      return true;
    }
    long owned =
        memory
            .forKillsOf(uid)
            .get(() -> inventory(Instant.EPOCH, MOST_FILES_AT_A_STEPS_END))
            .owned(uid);
    return owned != Inventory.UNKNOWN && owned >= sharedBytes / 3;
  }

  /** By node and user. It changes nothing, and looks at no file unless these users left some. */
  public List<Held> held(LongPredicate users) {
    List<LeftoverFiles.Tally> tallies = files().tallies();
    if (tallies.stream().noneMatch(tally -> users.test(tally.uid()))) {
      return List.of();
    }
    Inventory inventory = memory.forStatus().get(() -> inventory(Instant.EPOCH, MOST_FILES));
    Map<Long, Long> running = runningByUser();
    Map<Long, Long> given = new HashMap<>();
    List<Held> held = new ArrayList<>();
    for (List<LeftoverFiles.Tally> below :
        tallies.stream()
            .collect(
                Collectors.groupingBy(LeftoverFiles.Tally::root, TreeMap::new, Collectors.toList()))
            .values()) {
      List<Attribution.Claim> claims =
          below.stream()
              .map(
                  tally ->
                      new Attribution.Claim(
                          tally.bytes(),
                          inventory.owned(tally.uid()) - given.getOrDefault(tally.uid(), 0L),
                          running.getOrDefault(tally.uid(), 0L)))
              .toList();
      List<Long> shares = Attribution.divide(unexplained(below.get(0)), lag(), claims);
      for (int i = 0; i < below.size(); i++) {
        LeftoverFiles.Tally tally = below.get(i);
        given.merge(tally.uid(), shares.get(i), Long::sum);
        if (shares.get(i) >= LEAST && users.test(tally.uid())) {
          held.add(new Held(tally.node(), tally.uid(), new Size(shares.get(i)), tally.lastJob()));
        }
      }
    }
    return held;
  }

  /** Forgets what has been deleted, so that a user's later files do not pass for it. */
  public void forgetDeleted() {
    List<LeftoverFiles.Tally> tallies = files().tallies();
    if (!tallies.isEmpty()) {
      Inventory inventory = inventory(Instant.EPOCH, MOST_FILES);
      for (LeftoverFiles.Tally tally : tallies) {
        long owned = inventory.owned(tally.uid());
        files().lower(tally, owned < LEAST ? 0 : owned);
      }
    }
  }

  // The pages of a removed cgroup stay charged to those above it.
  private long unexplained(LeftoverFiles.Tally tally) {
    Optional<Size> all = charged(tally.root());
    if (all.isEmpty()) {
      return Long.MAX_VALUE / 2;
    }
    Stream<Path> jobs = Stream.of(tally.root());
    for (int level = 0; level < tally.jobDepth(); level++) {
      jobs = jobs.flatMap(cgroup -> cgroups.children(cgroup).stream());
    }
    return Math.max(0, all.get().bytes() - jobs.mapToLong(this::inUse).sum());
  }

  private Map<Long, Long> runningByUser() {
    Map<Long, Long> running = new HashMap<>();
    for (Job job : store.jobs()) {
      job.steps().stream()
          .findFirst()
          .ifPresent(
              step ->
                  running.merge(step.key().uid(), inUse(step.layout().memory().job()), Long::sum));
    }
    return running;
  }

  // Slurm sometimes leaves the empty cgroup of a job that is over.
  private long inUse(Path job) {
    long bytes = charged(job).orElse(Size.ZERO).bytes();
    return bytes == 0 || cgroups.processes(job).isEmpty() ? 0 : bytes;
  }

  private Inventory inventory(Instant since, long mostFiles) {
    return new Inventory(cgroups.kernel(), memory.devShm(), since, mostFiles);
  }

  private long lag() {
    return cgroups.memory().lag();
  }
}
