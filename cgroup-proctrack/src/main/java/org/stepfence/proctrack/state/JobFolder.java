package org.stepfence.proctrack.state;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.kernel.Proc;

/** One job's state on one node: its rules, its steps, and marks of what has happened to it. */
public record JobFolder(String node, long id, Path folder) {
  private static final String STEP = "step_";
  private static final String STATELESS = "stateless_";
  private static final String UNFENCED = "unfenced_";

  /** What a job's steps remember for each other. */
  public enum Mark {
    TOLD_OF_CAP,
    TOLD_THAT_STEP_ENDS,
    WARNED,
    HAD_KILL,
    TOLD_OF_PROCESS_LIMIT,
    /** A batch or interactive step samples the whole job here. */
    HAS_SCRIPT,
    TOLD_OF_STALL,
    SIGNALLED_SCRIPT,
    TOLD_OF_NO_RETRY,

    /**
     * Under {@code Enforce=no}, it has passed a limit, and so would hold nothing of a shared one.
     */
    WOULD_HAVE_DIED,
    /** A step has summed the job up, so its extern step need not. */
    SUMMED_UP,
    /** The batch or extern step has ended, so the last step to end clears the job. */
    OVER
  }

  /** What one step remembers, also for a JVM that takes it over. */
  public enum StepMark {
    SIGNALLED,
    THRASHING
  }

  /**
   * The shared memory that the job had left when it last had no step at work.
   *
   * @param inRemovedCgroups the part that its present cgroup, if it has one, does not show
   */
  public record Left(long bytes, long inRemovedCgroups) {}

  public Left left() {
    Path file = folder.resolve("left");
    Left nothing = new Left(0, 0);
    return file.toFile().exists()
        ? StateFile.read(file, JobFolder::parseLeft).orElse(nothing)
        : nothing;
  }

  private static Left parseLeft(Map<String, String> fields) {
    return new Left(
        StateFile.number(fields, "bytes"), StateFile.number(fields, "in_removed_cgroups"));
  }

  void save(Left left) {
    StateFile.write(
        folder.resolve("left"),
        Map.of(
            "bytes",
            Long.toString(left.bytes),
            "in_removed_cgroups",
            Long.toString(left.inRemovedCgroups)));
  }

  /**
   * Adds to the memory of the running steps that gave a memory option of their own, and gives the
   * sum. Call it under the job's lock.
   */
  public long addAsked(long bytes) {
    long sum = Math.max(0, asked() + bytes);
    StateFile.write(folder.resolve("asked"), Map.of("bytes", Long.toString(sum)));
    return sum;
  }

  public long asked() {
    return StateFile.read(folder.resolve("asked"), fields -> StateFile.number(fields, "bytes"))
        .orElse(0L);
  }

  /** Under {@code Enforce=no}, the job's memory cgroup in Slurm's tree. */
  public Optional<Path> watchedCgroup() {
    return StateFile.read(
        folder.resolve("watched"), fields -> Path.of(StateFile.required(fields, "cgroup")));
  }

  public void saveWatchedCgroup(Path cgroup) {
    StateFile.write(folder.resolve("watched"), Map.of("cgroup", cgroup.toString()));
  }

  public Optional<JobState> state() {
    return StateFile.read(folder.resolve("job"), JobState::parse);
  }

  public void save(JobState job) {
    StateFile.write(folder.resolve("job"), job.fields());
  }

  public void removeState() {
    folder.resolve("job").toFile().delete();
  }

  public Optional<StepState> step(StepId step) {
    return StateFile.read(
        folder.resolve(STEP + step), fields -> StepStateFormat.parse(node, id, step, fields));
  }

  /** The steps that have state, the oldest first. */
  public List<StepState> steps() {
    List<StepState> steps = new ArrayList<>();
    for (StepId id : stepsAmong(Store.names(folder))) {
      step(id).ifPresent(steps::add);
    }
    if (steps.size() > 1) {
      steps.sort(Comparator.comparing(StepState::started));
    }
    return steps;
  }

  /** The steps that have state, going by the names of a job's files. */
  public static List<StepId> stepsAmong(List<String> files) {
    List<StepId> steps = new ArrayList<>();
    for (String name : files) {
      if (name.startsWith(STEP)) {
        StepId.parse(name.substring(STEP.length())).ifPresent(steps::add);
      }
    }
    return steps;
  }

  public void save(StepState step) {
    // An empty file needs no room, and keeps the limits that jobs share from being lifted.
    if (!StateFile.write(
        folder.resolve(STEP + step.key().stepId()), StepStateFormat.fields(step))) {
      create(folder.resolve(STATELESS + step.key().stepId()).toFile());
    }
  }

  public void removeStep(StepId step) {
    boolean unused =
        folder.resolve(STEP + step).toFile().delete()
            || folder.resolve(STATELESS + step).toFile().delete();
  }

  /** Notes that a step runs which has no state, as under {@code Enforce=no}. */
  public void addUnfenced(long slurmstepd, Proc proc) {
    try {
      PrivateFiles.open(unfenced(slurmstepd, proc).toPath()).close();
    } catch (IOException e) {
      // The job is then only missing from the status.
    }
  }

  public boolean hasUnfenced(long slurmstepd, Proc proc) {
    return unfenced(slurmstepd, proc).exists();
  }

  public void removeUnfenced(long slurmstepd, Proc proc) {
    unfenced(slurmstepd, proc).delete();
  }

  private File unfenced(long slurmstepd, Proc proc) {
    return folder
        .resolve(UNFENCED + slurmstepd + "_" + proc.startTime(slurmstepd).orElse(0))
        .toFile();
  }

  /** Whether some step's slurmstepd still runs, fenced or not. */
  public boolean isLive(Proc proc) {
    for (String name : Store.names(folder)) {
      if (name.startsWith(UNFENCED)) {
        long slurmstepd = Long.parseLong(name, UNFENCED.length(), name.lastIndexOf('_'), 10);
        if (unfenced(slurmstepd, proc).getName().equals(name)) {
          return true;
        }
      } else if (name.startsWith(STEP)) {
        Optional<StepState> step = StepId.parse(name.substring(STEP.length())).flatMap(this::step);
        if (step.isPresent() && step.get().isLive(proc)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Whether some fenced step has yet to be cleaned up, live or not. */
  public boolean hasSteps() {
    for (String name : Store.names(folder)) {
      if (name.startsWith(STEP) || name.startsWith(STATELESS)) {
        return true;
      }
    }
    return false;
  }

  /** Sets a mark, and says whether this is the first time. */
  public boolean mark(Mark mark) {
    return create(file(mark, ""));
  }

  public boolean mark(StepMark mark, StepId step) {
    return create(file(mark, "_" + step));
  }

  private static boolean create(File mark) {
    try {
      return PrivateFiles.create(mark.toPath());
    } catch (IOException e) {
      return true; // Better to say a thing twice than never.
    }
  }

  public boolean has(Mark mark) {
    return file(mark, "").exists();
  }

  public boolean has(StepMark mark, StepId step) {
    return file(mark, "_" + step).exists();
  }

  public void unmark(StepMark mark, StepId step) {
    file(mark, "_" + step).delete();
  }

  private File file(Enum<?> mark, String suffix) {
    return folder.resolve(mark.name().toLowerCase(Locale.ROOT) + suffix).toFile();
  }

  public void remove() {
    for (String name : Store.names(folder)) {
      folder.resolve(name).toFile().delete();
    }
    folder.toFile().delete();
  }

  /** For a job that is over. Those of a requeued job may be the next run's already. */
  public void removeShimFiles() {
    for (String suffix : List.of(".record", ".refusal")) {
      folder.resolveSibling("../shim/" + id + suffix).toFile().delete();
    }
  }
}
