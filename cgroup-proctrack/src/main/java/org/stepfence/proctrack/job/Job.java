package org.stepfence.proctrack.job;

import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Proc;

/**
 * One job on one node: its facts and rules, its marks, and its steps. It is saved as one file for
 * the job and one for each step, which are read only when the {@link Store} says so.
 */
public final class Job implements Comparable<Job> {
  private static final String OWN_FILE = "job";
  private static final String FENCED = "step_";
  private static final String UNFENCED = "watched_";
  private static final String MARK = "mark.";

  /** What a job's steps remember for each other, and for a JVM that takes them over. */
  public enum Mark {
    TOLD_OF_CAP,
    TOLD_THAT_STEP_ENDS,
    WARNED,
    HAD_KILL,
    TOLD_OF_PROCESS_LIMIT,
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
    OVER,
    /** One step's. */
    SIGNALLED,
    /** One step's. */
    THRASHING,
    /** Its text names the step that sums the job up. */
    GATHERER,
    /** Its text is what this run was told of the earlier ones. */
    STORY,
    /** It borrows now. The text has the scores that its processes had before. */
    BORROWS,
    /** A loan ended after a kill, which may be explained only later. */
    KILLED_ON_LOAN,
    TOLD_OF_LOAN,
    TOLD_OF_NO_LOAN,
    /** Its text is the time at which a process of it was last killed to take a loan back. */
    GAVE_WAY,
    /** Its text says how it came near its own limit, and so got its signal. */
    NEARED,
    /** Its text is the shared memory that the job has left. */
    LEFT
  }

  private final Store store;
  private final String node;
  private final long id;
  private final Path folder;

  // What is known of the folder, each part from its first use. No call of this class's holds the
  // monitor for longer than it takes to read or write these files.
  private long reading = -1;
  private @Nullable Set<String> files;
  private @Nullable Map<String, String> fields;
  private @Nullable JobState state;
  private final Map<String, Optional<StepState>> steps = new HashMap<>();

  Job(Store store, String node, long id) {
    this.store = store;
    this.node = node;
    this.id = id;
    this.folder = store.jobsFolder(node).resolve(Long.toString(id));
  }

  public Store store() {
    return store;
  }

  public String node() {
    return node;
  }

  public long id() {
    return id;
  }

  /** A file of the job's that another node, or another JVM, reaches by its path. */
  public Path file(String name) {
    return folder.resolve(name);
  }

  /** Guards the job's state and its cgroups, among threads and processes. */
  public Locks.Held lock() {
    return store.locks().job(id);
  }

  private void refresh() {
    long now = store.reading();
    if (now != reading) {
      reading = now;
      files = null;
      fields = null;
      state = null;
      steps.clear();
    }
  }

  private Set<String> files() {
    if (files == null) {
      files = new TreeSet<>(Store.names(folder));
    }
    return files;
  }

  private Map<String, String> fields() {
    if (fields == null) {
      fields = new LinkedHashMap<>(StateFile.read(file(OWN_FILE)));
    }
    return fields;
  }

  private boolean write(String name, Map<String, String> contents) {
    boolean written = StateFile.write(file(name), contents);
    if (files != null) {
      files.add(name);
    }
    store.changed(this, true);
    return written;
  }

  /** Empty until its first step has started here. */
  public synchronized Optional<JobState> state() {
    refresh();
    if (state == null && !fields().isEmpty()) {
      state = JobState.parse(fields()).orElse(null);
    }
    return Optional.ofNullable(state);
  }

  /** Its id as Slurm shows it, as far as a step has said. */
  public String name() {
    return run().map(JobState.Run::name).orElse(Long.toString(id));
  }

  public Optional<JobState.Run> run() {
    return state().flatMap(JobState::run);
  }

  /** Call it under the lock. */
  public synchronized void save(JobState facts) {
    refresh();
    state = facts;
    fields().putAll(facts.fields());
    write(OWN_FILE, fields());
  }

  /** Forgets the facts, rules and marks of an earlier run. */
  public void removeState() {
    delete(OWN_FILE);
  }

  public boolean has(Mark mark) {
    return text(mark).isPresent();
  }

  public boolean has(Mark mark, StepId step) {
    return field(key(mark, step)).isPresent();
  }

  public Optional<String> text(Mark mark) {
    return field(MARK + mark);
  }

  private synchronized Optional<String> field(String key) {
    refresh();
    return Optional.ofNullable(fields().get(key));
  }

  /** Sets a mark, and says whether this is the first time. */
  public boolean mark(Mark mark) {
    return mark(mark, "");
  }

  public boolean mark(Mark mark, String text) {
    return put(MARK + mark, text);
  }

  public void unmark(Mark mark) {
    put(MARK + mark, null);
  }

  /** Sets or clears a step's mark, and says whether that has changed it. */
  public boolean mark(Mark mark, StepId step, boolean isSet) {
    return put(key(mark, step), isSet ? "" : null);
  }

  private static String key(Mark mark, StepId step) {
    return MARK + mark + "." + step;
  }

  /** In doubt it says yes, since it is better to say a thing twice than never. */
  private boolean put(String key, @Nullable String text) {
    if (field(key).equals(Optional.ofNullable(text))) {
      return false;
    }
    try (Locks.Held held = lock()) {
      synchronized (this) {
        refresh();
        // A job that has been cleared must not come back.
        if (fields().isEmpty()) {
          return true;
        }
        String before = text == null ? fields().remove(key) : fields().put(key, text);
        write(OWN_FILE, fields());
        return !Objects.equals(before, text);
      }
    } catch (KernelException noLock) {
      return true;
    }
  }

  /** A fenced step. */
  public synchronized Optional<StepState> step(StepId step) {
    refresh();
    return read(FENCED, step);
  }

  /** A step under {@code Enforce=no}. */
  public synchronized Optional<StepState> unfencedStep(StepId step) {
    refresh();
    return read(UNFENCED, step);
  }

  private Optional<StepState> read(String kind, StepId step) {
    return !files().contains(kind + step)
        ? Optional.empty()
        : steps.computeIfAbsent(
            kind + step,
            name ->
                StateFile.read(file(name), saved -> StepStateFormat.parse(node, id, step, saved)));
  }

  /** The fenced steps that have yet to be cleaned up, live or not, the oldest first. */
  public List<StepState> steps() {
    return steps(FENCED);
  }

  /** The same, with those under {@code Enforce=no}. */
  public List<StepState> allSteps() {
    return Stream.concat(steps(FENCED).stream(), steps(UNFENCED).stream()).toList();
  }

  private synchronized List<StepState> steps(String kind) {
    return names(kind).stream()
        .flatMap(
            name ->
                StepId.parse(name.substring(kind.length())).flatMap(id -> read(kind, id)).stream())
        .sorted(Comparator.comparing(StepState::started))
        .toList();
  }

  /** Whether there are any {@link #steps}, even if their files cannot be read. */
  public boolean hasSteps() {
    return !names(FENCED).isEmpty();
  }

  /** Whether a batch or interactive step runs here. */
  public synchronized boolean hasScript() {
    refresh();
    return Stream.of(StepId.Special.BATCH, StepId.Special.INTERACTIVE)
        .anyMatch(id -> files().contains(FENCED + id) || files().contains(UNFENCED + id));
  }

  /** Whether some step's slurmstepd still runs, fenced or not. */
  public boolean isLive(Proc proc) {
    return allSteps().stream().anyMatch(step -> step.isLive(proc));
  }

  /** The memory of the running steps that gave a memory option of their own. */
  public long asked() {
    return allSteps().stream().mapToLong(StepState::askedBytes).sum();
  }

  /** Only the JVM that hosts the step may call this. */
  public synchronized void save(StepState step, boolean isFenced) {
    refresh();
    String name = (isFenced ? FENCED : UNFENCED) + step.key().stepId();
    steps.put(name, Optional.of(step));
    // An empty file needs no room, and keeps the limits that jobs share from being lifted.
    if (!write(name, StepStateFormat.fields(step))) {
      PrivateFiles.touch(file(name));
    }
  }

  /** The same for a change. It does nothing if the step has no state. */
  public synchronized void change(StepId step, UnaryOperator<StepState> how) {
    Optional<StepState> fenced = step(step);
    Optional<StepState> before = fenced.isPresent() ? fenced : unfencedStep(step);
    if (before.isPresent()) {
      save(how.apply(before.get()), fenced.isPresent());
    }
  }

  public void removeStep(StepId step, boolean isFenced) {
    mark(Mark.SIGNALLED, step, false);
    mark(Mark.THRASHING, step, false);
    delete((isFenced ? FENCED : UNFENCED) + step);
  }

  /** The names of the files that start with this. */
  public synchronized List<String> names(String start) {
    refresh();
    return files().stream().filter(name -> name.startsWith(start)).toList();
  }

  /** A further file, which is not held in memory. */
  public <T> Optional<T> read(String name, Class<T> type) {
    return StateFile.readObject(file(name), type);
  }

  public synchronized void save(String name, Record contents) {
    write(name, ObjectFields.of(contents));
  }

  public synchronized void delete(String name) {
    steps.remove(name);
    if (files != null) {
      files.remove(name);
    }
    if (name.equals(OWN_FILE)) {
      reading = -1;
    }
    file(name).toFile().delete();
    store.changed(this, folder.toFile().exists());
  }

  /** Call it under the lock. */
  public synchronized void remove() {
    for (String name : Store.names(folder)) {
      file(name).toFile().delete();
    }
    folder.toFile().delete();
    reading = -1;
    store.changed(this, false);
  }

  /** For a job that is over. Those of a requeued job may be the next run's already. */
  public void removeShimFiles() {
    for (String suffix : List.of(".record", ".refusal")) {
      folder.resolveSibling("../shim/" + id + suffix).toFile().delete();
    }
  }

  @Override
  public int compareTo(Job other) {
    return node.equals(other.node) ? Long.compare(id, other.id) : node.compareTo(other.node);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Job job && compareTo(job) == 0;
  }

  @Override
  public int hashCode() {
    return 31 * node.hashCode() + Long.hashCode(id);
  }
}
