package org.stepfence.proctrack.leftovers;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.state.JobState;
import org.stepfence.proctrack.state.LeftoverFiles;
import org.stepfence.proctrack.state.StepKey;
import org.stepfence.proctrack.state.StepState;
import org.stepfence.proctrack.state.Store;

/** Notes the shared memory that each job leaves, and says how much of it is still there. */
public record Leftovers(
    Store store, Kernel kernel, Supplier<Cgroups> cgroups, SharedMemory memory) {
  private static final Log LOG = new Log(Leftovers.class);

  /** Less is not worth a word, and may be nothing but the lag of memory.stat. */
  private static final long LEAST = 1 << 20;

  private static final long MOST_FILES_AT_A_STEPS_END = 20_000;
  private static final long MOST_FILES = 500_000;
  private static final Duration JUST_NOW = Duration.ofSeconds(2);

  /** What one user's ended jobs still hold on one node. */
  public record Held(String node, long uid, Size size, long lastJob) {}

  /** The shared memory in a job's cgroup, while that exists. */
  public Optional<Size> charged(Path job) {
    return cgroups.get().memory().use(job).map(use -> new Size(use.shared()));
  }

  /**
   * For a step whose processes are gone. Gives what its job has left, unless that is next to
   * nothing or another step runs, whose end will tell.
   */
  public Optional<Size> stepEnded(StepState step, Size charged) {
    StepKey key = step.key();
    JobFolder job = store.job(key.node(), key.jobId());
    JobFolder.Left before = job.left();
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
      } else if (!cgroups.get().processes(other.layout().tracked().step()).isEmpty()) {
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
        store
            .leftovers()
            .note(
                job,
                step,
                new JobFolder.Left(left, cgroupStays ? before.inRemovedCgroups() : left),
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
    List<LeftoverFiles.Tally> tallies = store.leftovers().tallies();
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
    List<LeftoverFiles.Tally> tallies = store.leftovers().tallies();
    if (!tallies.isEmpty()) {
      Inventory inventory = inventory(Instant.EPOCH, MOST_FILES);
      for (LeftoverFiles.Tally tally : tallies) {
        long owned = inventory.owned(tally.uid());
        store.leftovers().lower(tally, owned < LEAST ? 0 : owned);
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
      jobs = jobs.flatMap(cgroup -> cgroups.get().children(cgroup).stream());
    }
    return Math.max(0, all.get().bytes() - jobs.mapToLong(this::inUse).sum());
  }

  private Map<Long, Long> runningByUser() {
    Map<Long, Long> running = new HashMap<>();
    for (String node : store.nodes()) {
      for (JobFolder job : store.jobs(node)) {
        job.steps().stream()
            .findFirst()
            .ifPresent(
                step ->
                    running.merge(
                        step.key().uid(), inUse(step.layout().memory().job()), Long::sum));
      }
    }
    return running;
  }

  // Slurm sometimes leaves the empty cgroup of a job that is over.
  private long inUse(Path job) {
    long bytes = charged(job).orElse(Size.ZERO).bytes();
    return bytes == 0 || cgroups.get().processes(job).isEmpty() ? 0 : bytes;
  }

  private Inventory inventory(Instant since, long mostFiles) {
    return new Inventory(kernel, memory.devShm(), since, mostFiles);
  }

  private long lag() {
    return cgroups.get().memory().lag();
  }
}
