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
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntPredicate;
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
import org.stepfence.proctrack.kernel.Libc;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.leftovers.LeftoverFiles.Left;
import org.stepfence.proctrack.leftovers.LeftoverFiles.Tally;

/** Notes the shared memory that each job leaves, and says how much of it is still there. */
public final class Leftovers {
  private static final Log LOG = new Log(Leftovers.class);

  /** Less is not worth a word, and may be nothing but the lag of memory.stat. */
  private static final long LEAST = 1 << 20;

  private static final long MOST_FILES_AT_A_STEPS_END = 20_000;
  private static final long MOST_FILES = 500_000;
  private static final Duration JUST_NOW = Duration.ofSeconds(2);

  /**
   * What one user's ended jobs still hold on one node.
   *
   * @param culprit present if it has killed a job: the place of the user's largest file
   */
  public record Held(String node, long uid, Size size, long lastJob, Optional<String> culprit) {}

  /**
   * Where a machine keeps shared memory. Other tmpfs mounts and the segments are listed by the
   * kernel.
   *
   * @param removeSegment takes a segment's id, and says whether it went
   */
  public record SharedMemory(Path devShm, IntPredicate removeSegment) {
    public static SharedMemory real() {
      return new SharedMemory(Path.of("/dev/shm"), id -> Libc.shmctl(id, Libc.IPC_RMID, null) == 0);
    }

    /** An ordinary folder and no segments, for a machine whose kernel is not the running one. */
    public static SharedMemory in(Path folder) {
      return new SharedMemory(folder, id -> false);
    }
  }

  final Store store;
  final Cgroups cgroups;
  final SharedMemory memory;
  final LeftoverFiles files;
  private final SharedInventory forStatus = new SharedInventory(System::nanoTime);

  /** Each user's own, so that no kill waits for another's walk, or goes by one that came before. */
  private final Map<Long, SharedInventory> forKills = new ConcurrentHashMap<>();

  public Leftovers(Store store, Cgroups cgroups, SharedMemory memory) {
    this.store = store;
    this.cgroups = cgroups;
    this.memory = memory;
    this.files = new LeftoverFiles(store.folder().resolve("leftovers"), store.locks());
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
      Optional<Size> now = charged(step.memory().job());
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
    Left before = Left.by(job);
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
      } else if (!cgroups.processes(other.tracked()).isEmpty()) {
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
    Left now = new Left(left, cgroupStays ? before.inRemovedCgroups() : left);
    long noted = files.note(job, step, now, owned);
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
    return changed.isAfter(Instant.now().minus(JUST_NOW)) || isStillInFiles(uid, sharedBytes);
  }

  /** The same, of the files that are there now. */
  public boolean isStillInFiles(long uid, long sharedBytes) {
    long owned =
        forKills
            .computeIfAbsent(uid, any -> new SharedInventory(System::nanoTime))
            .get(() -> inventory(Instant.EPOCH, MOST_FILES_AT_A_STEPS_END))
            .owned(uid);
    return owned != Inventory.UNKNOWN && owned >= sharedBytes / 3;
  }

  /** By node and user. It changes nothing, and looks at no file unless these users left some. */
  public List<Held> held(LongPredicate users) {
    List<Tally> tallies = files.tallies();
    if (tallies.stream().noneMatch(tally -> users.test(tally.uid()))) {
      return List.of();
    }
    Inventory inventory = forStatus.get(() -> inventory(Instant.EPOCH, MOST_FILES));
    Map<Long, Long> running = runningByUser();
    Map<Long, Long> given = new HashMap<>();
    List<Held> held = new ArrayList<>();
    Map<Path, List<Tally>> byRoot =
        tallies.stream()
            .collect(Collectors.groupingBy(Tally::root, TreeMap::new, Collectors.toList()));
    for (List<Tally> below : byRoot.values()) {
      List<Attribution.Claim> claims = new ArrayList<>();
      for (Tally tally : below) {
        long owned = inventory.owned(tally.uid()) - given.getOrDefault(tally.uid(), 0L);
        claims.add(
            new Attribution.Claim(tally.bytes(), owned, running.getOrDefault(tally.uid(), 0L)));
      }
      List<Long> shares = Attribution.divide(unexplained(below.get(0)), lag(), claims);
      for (int i = 0; i < below.size(); i++) {
        Tally tally = below.get(i);
        given.merge(tally.uid(), shares.get(i), Long::sum);
        if (shares.get(i) >= LEAST && users.test(tally.uid())) {
          Optional<String> culprit =
              files.isBlamed(tally.node(), tally.uid(), shares.get(i))
                  ? inventory.placeOfLargest(tally.uid())
                  : Optional.empty();
          held.add(
              new Held(
                  tally.node(), tally.uid(), new Size(shares.get(i)), tally.lastJob(), culprit));
        }
      }
    }
    return held;
  }

  /** Notes that what these users left on the node has just killed a job. Small parts go free. */
  public void blame(String node, LongPredicate users) {
    List<Held> all = held(users).stream().filter(held -> held.node().equals(node)).toList();
    long most = all.stream().mapToLong(held -> held.size().bytes()).max().orElse(0);
    all.stream().filter(held -> held.size().bytes() >= most / 10).forEach(files::blame);
  }

  /** Forgets what has been deleted, so that a user's later files do not pass for it. */
  public void forgetDeleted() {
    List<Tally> tallies = files.tallies();
    if (!tallies.isEmpty()) {
      Inventory inventory = inventory(Instant.EPOCH, MOST_FILES);
      for (Tally tally : tallies) {
        long owned = inventory.owned(tally.uid());
        files.lower(tally, owned < LEAST ? 0 : owned);
      }
    }
  }

  // The pages of a removed cgroup stay charged to those above it.
  private long unexplained(Tally tally) {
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
              step -> running.merge(step.key().uid(), inUse(step.memory().job()), Long::sum));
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
