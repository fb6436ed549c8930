package org.stepfence.proctrack.state;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.stepfence.api.Size;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.spi.HostList;

/**
 * All state on this machine: {@code NODE/jobs/JOB/}, the counters, and the limits that jobs share.
 */
public final class Store {
  private static final Log LOG = new Log(Store.class);
  private static final int MOST_DIGITS_OF_JOB = 10;

  private final Path folder;
  private final Locks locks;

  public Store(Path folder) {
    this.folder = folder;
    this.locks = new Locks(folder.resolve("lock"));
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

  public LeftoverFiles leftovers() {
    return new LeftoverFiles(folder.resolve("leftovers"), locks);
  }

  /** The nodes on this machine that have run a job since it booted. */
  public List<String> nodes() {
    List<String> nodes = new ArrayList<>();
    for (String name : names(folder)) {
      if (jobsFolder(name).toFile().isDirectory()) {
        nodes.add(name);
      }
    }
    Collections.sort(nodes);
    return nodes;
  }

  public JobFolder job(String node, long id) {
    return new JobFolder(node, id, jobsFolder(node).resolve(Long.toString(id)));
  }

  /** The jobs that have state, by id. */
  public List<JobFolder> jobs(String node) {
    Map<Long, JobFolder> jobs = new TreeMap<>();
    for (String name : names(jobsFolder(node))) {
      if (name.length() <= MOST_DIGITS_OF_JOB && HostList.isNumber(name)) {
        jobs.put(Long.valueOf(name), job(node, Long.parseLong(name)));
      }
    }
    return List.copyOf(jobs.values());
  }

  /** The jobs for which the shim keeps a file, which may have no state of ours. */
  public List<Long> jobsOfShim(String node) {
    return names(folder.resolve(node).resolve("shim")).stream()
        .filter(name -> name.matches("[0-9]{1,10}\\.[a-z]+"))
        .map(name -> Long.valueOf(name.substring(0, name.indexOf('.'))))
        .toList();
  }

  private Path jobsFolder(String node) {
    return folder.resolve(node).resolve("jobs");
  }

  /** Whether any fenced step on this machine has state. */
  public boolean hasSteps() {
    for (String node : nodes()) {
      for (JobFolder job : jobs(node)) {
        if (job.hasSteps()) {
          return true;
        }
      }
    }
    return false;
  }

  /**
   * Leaves word for the shell that waits for an embedded step, if no sweep has been asked for in
   * this long. It then runs {@code stepfence sweep}.
   */
  public void askForSweepEvery(Duration period) {
    File stamp = folder.resolve(".sweep-asked").toFile();
    long now = System.currentTimeMillis();
    try {
      if (!PrivateFiles.create(stamp.toPath())
          && now - stamp.lastModified() >= period.toMillis()
          && stamp.setLastModified(now)) {
        PrivateFiles.create(folder.resolve(".sweep-due"));
      }
    } catch (IOException e) {
      LOG.debug("cannot ask for a sweep", e);
    }
  }

  /**
   * What the config said of each cap and quota when the latest job under it started, by its cgroup.
   * Empty stands for one that was lifted. Change them under the tree's lock.
   */
  public Map<Path, Optional<Limit>> wantedLimits() {
    return StateFile.read(folder.resolve("wanted-limits"), Store::limits).orElseGet(HashMap::new);
  }

  private static Map<Path, Optional<Limit>> limits(Map<String, String> fields) {
    Map<Path, Optional<Limit>> limits = new HashMap<>();
    for (Map.Entry<String, String> field : fields.entrySet()) {
      String text = field.getValue();
      limits.put(
          Path.of(field.getKey()),
          text.equals("none") ? Optional.empty() : Optional.of(Limit.decode(text)));
    }
    return limits;
  }

  public void saveWantedLimit(Path cgroup, Optional<Limit> limit) {
    Map<Path, Optional<Limit>> limits = wantedLimits();
    limits.put(cgroup, limit);
    Map<String, String> fields = new TreeMap<>();
    for (Map.Entry<Path, Optional<Limit>> entry : limits.entrySet()) {
      fields.put(
          entry.getKey().toString(),
          entry.getValue().isEmpty() ? "none" : entry.getValue().get().encode());
    }
    StateFile.write(folder.resolve("wanted-limits"), fields);
  }

  /** The limits that we wrote on cgroups which jobs share. Change them under the tree's lock. */
  public Map<Path, Size> sharedLimits() {
    Map<Path, Size> limits = new LinkedHashMap<>();
    for (Map.Entry<String, Long> limit : numbers("shared-limits").entrySet()) {
      limits.put(Path.of(limit.getKey()), new Size(limit.getValue()));
    }
    return limits;
  }

  public void saveSharedLimits(Map<Path, Size> limits) {
    Map<String, String> fields = new LinkedHashMap<>();
    limits.forEach((cgroup, size) -> fields.put(cgroup.toString(), Long.toString(size.bytes())));
    StateFile.write(folder.resolve("shared-limits"), fields);
  }

  /** What has been counted since the machine booted, by name. */
  public Map<String, Long> counters() {
    return numbers("counters");
  }

  private Map<String, Long> numbers(String file) {
    return StateFile.read(folder.resolve(file), Store::numbers).orElseGet(TreeMap::new);
  }

  private static Map<String, Long> numbers(Map<String, String> fields) {
    Map<String, Long> numbers = new TreeMap<>();
    for (Map.Entry<String, String> field : fields.entrySet()) {
      numbers.put(field.getKey(), Long.parseLong(field.getValue()));
    }
    return numbers;
  }

  /** Adds to the counters. A failure only warns. */
  public void count(Map<String, Long> increments) {
    try (Locks.Held held = locks.counters()) {
      Map<String, String> fields = new TreeMap<>();
      Map<String, Long> counters = counters();
      for (Map.Entry<String, Long> increment : increments.entrySet()) {
        counters.put(
            increment.getKey(),
            counters.getOrDefault(increment.getKey(), 0L) + increment.getValue());
      }
      for (Map.Entry<String, Long> counter : counters.entrySet()) {
        fields.put(counter.getKey(), counter.getValue().toString());
      }
      StateFile.write(folder.resolve("counters"), fields);
    } catch (KernelException e) {
      LOG.warn("{}", e.getMessage());
    }
  }
}
