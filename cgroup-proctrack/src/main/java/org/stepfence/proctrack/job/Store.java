package org.stepfence.proctrack.job;

import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.Entry;
import org.stepfence.accounting.RecordLines;
import org.stepfence.api.Size;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.spi.HostList;

/**
 * The jobs on this machine, and the limits and counters that they share.
 *
 * <p>The node service holds all of it in memory, and writes each change through. Any other process
 * reads the files each time, and leaves a mark when it has changed one. The service reads them
 * again only after such a mark.
 */
public final class Store {
  private static final Log LOG = new Log(Store.class);
  private static final int MOST_DIGITS_OF_JOB = 10;
  private static final long ROTATE_RECORDS_AT = 32L << 20;

  private final Path folder;
  private final Path changedByOthers;
  private final Locks locks;
  private final RecordFile records;

  /** So that there is one object for a job, for as long as anything refers to it. */
  private final Map<Job, WeakReference<Job>> known = new WeakHashMap<>();

  private final Map<String, Map<String, String>> files = new HashMap<>();
  private @Nullable SortedSet<Job> listed;
  private boolean isService;
  private long readings;
  private long changes;

  /** Make one for each process, since its locks belong to that. */
  public Store(Path folder, Path recordsFile) {
    this(folder, recordsFile, new Locks(folder.resolve("lock")));
  }

  Store(Path folder, Path recordsFile, Locks locks) {
    this.folder = folder;
    this.changedByOthers = folder.resolve("changed");
    this.locks = locks;
    this.records = new RecordFile(recordsFile, locks, ROTATE_RECORDS_AT);
  }

  public static List<String> names(Path folder) {
    String[] names = folder.toFile().list();
    return names == null ? List.of() : List.of(names);
  }

  public Path folder() {
    return folder;
  }

  public Locks locks() {
    return locks;
  }

  public RecordLines records() {
    return records;
  }

  /** Only warns on failure: a full disk never fails a job. */
  public void append(List<? extends Entry> entries) {
    records.append(entries);
  }

  public Path recordsFile() {
    return records.file();
  }

  /** For the one process that is the node service. */
  public synchronized void holdInMemory() {
    reading();
    isService = true;
  }

  /** A number that rises whenever the files must be read again. */
  synchronized long reading() {
    if (!isService || changedByOthers.toFile().delete()) {
      readings++;
      listed = null;
      files.clear();
    }
    return readings;
  }

  /** A number that rises whenever any process has changed a job or a shared limit. */
  public synchronized long version() {
    return reading() + changes;
  }

  /** After each change of a job's files. */
  synchronized void changed(Job job, boolean exists) {
    if (listed != null) {
      boolean unused = exists ? listed.add(job) : listed.remove(job);
    }
    changed();
  }

  private void changed() {
    changes++;
    if (!isService) {
      PrivateFiles.touch(changedByOthers);
    }
  }

  /** The nodes on this machine that have run a job since it booted. */
  public List<String> nodes() {
    return names(folder).stream()
        .filter(name -> jobsFolder(name).toFile().isDirectory())
        .sorted()
        .toList();
  }

  Path jobsFolder(String node) {
    return folder.resolve(node).resolve("jobs");
  }

  /** Whether or not it has any state. */
  public synchronized Job job(String node, long id) {
    Job fresh = new Job(this, node, id);
    WeakReference<Job> earlier = known.get(fresh);
    Job job = earlier == null ? null : earlier.get();
    if (job != null) {
      return job;
    }
    known.put(fresh, new WeakReference<>(fresh));
    return fresh;
  }

  /** The jobs that have state, by node and id. */
  public synchronized List<Job> jobs() {
    reading();
    if (listed == null) {
      listed = new TreeSet<>();
      for (String node : nodes()) {
        for (String name : names(jobsFolder(node))) {
          if (name.length() <= MOST_DIGITS_OF_JOB && HostList.isNumber(name)) {
            listed.add(job(node, Long.parseLong(name)));
          }
        }
      }
    }
    return List.copyOf(listed);
  }

  public List<Job> jobs(String node) {
    return jobs().stream().filter(job -> job.node().equals(node)).toList();
  }

  /** The jobs for which the shim keeps a file, which may have no state of ours. */
  public List<Long> jobsOfShim(String node) {
    return names(folder.resolve(node).resolve("shim")).stream()
        .filter(name -> name.matches("[0-9]{1,10}\\.[a-z]+"))
        .map(name -> Long.valueOf(name.substring(0, name.indexOf('.'))))
        .toList();
  }

  /** Has the shell that waits for an embedded step run {@code stepfence sweep --wait}. */
  public void askForSweep() {
    PrivateFiles.touch(folder.resolve("leftovers/sweep"));
  }

  /** The same without {@code --wait}, if no such sweep has been asked for in this long. */
  public void askForSweepEvery(Duration period) {
    Path stamp = folder.resolve(".sweep-asked");
    long now = System.currentTimeMillis();
    if (!PrivateFiles.touch(stamp)
        && now - stamp.toFile().lastModified() >= period.toMillis()
        && stamp.toFile().setLastModified(now)) {
      PrivateFiles.touch(folder.resolve(".sweep-due"));
    }
  }

  /**
   * What the config said of each cap and quota when the latest job under it started, by its cgroup.
   * Empty stands for one that was lifted. Change them under the tree's lock.
   */
  public Map<Path, Optional<Limit>> wantedLimits() {
    Map<Path, Optional<Limit>> limits = new HashMap<>();
    fields("wanted-limits")
        .forEach(
            (cgroup, text) ->
                limits.put(
                    Path.of(cgroup),
                    text.equals("none") ? Optional.empty() : Optional.of(Limit.decode(text))));
    return limits;
  }

  void saveWantedLimit(Path cgroup, Optional<Limit> limit) {
    change(
        "wanted-limits",
        all -> all.put(cgroup.toString(), limit.map(Limit::encode).orElse("none")));
  }

  /** The limits that we wrote on cgroups which jobs share. Change them under the tree's lock. */
  Map<Path, Size> writtenLimits() {
    Map<Path, Size> limits = new HashMap<>();
    fields("shared-limits")
        .forEach((cgroup, bytes) -> limits.put(Path.of(cgroup), new Size(Long.parseLong(bytes))));
    return limits;
  }

  void saveWrittenLimit(Path cgroup, Optional<Size> limit) {
    String bytes = limit.map(size -> Long.toString(size.bytes())).orElse(null);
    change("shared-limits", all -> all.compute(cgroup.toString(), (key, before) -> bytes));
  }

  /** What has been counted since the machine booted, by name. */
  public Map<String, Long> counters() {
    Map<String, Long> counters = new TreeMap<>();
    fields("counters").forEach((name, count) -> counters.put(name, Long.valueOf(count)));
    return counters;
  }

  /** Adds to the counters. A failure only warns. */
  public void count(Map<String, Long> increments) {
    try (Locks.Held held = locks.counters()) {
      Map<String, Long> sums = counters();
      increments.forEach((name, more) -> sums.merge(name, more, Long::sum));
      change("counters", all -> sums.forEach((name, sum) -> all.put(name, sum.toString())));
    } catch (KernelException e) {
      LOG.warn("{}", e.getMessage());
    }
  }

  /** A copy of one of the machine's files. */
  private synchronized Map<String, String> fields(String name) {
    reading();
    return new LinkedHashMap<>(
        files.computeIfAbsent(name, key -> StateFile.read(folder.resolve(key))));
  }

  private synchronized void change(String name, Consumer<Map<String, String>> how) {
    Map<String, String> fields = fields(name);
    how.accept(fields);
    files.put(name, fields);
    StateFile.write(folder.resolve(name), fields);
    changed();
  }
}
