package org.stepfence.proctrack.state;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * What is remembered of shared memory after its job's own state is gone: two small files a user.
 */
public final class LeftoverFiles {
  private static final String TALLY = "left_";
  private static final String DUE = "due_";

  /**
   * What a user's jobs left on a node as they ended. Some of it may have been deleted since.
   *
   * @param root the memory cgroup that holds all of the node's jobs
   * @param jobDepth how many levels below it their cgroups are
   */
  public record Tally(String node, long uid, long bytes, long lastJob, Path root, int jobDepth) {}

  /**
   * A user whose shared memory is to be removed.
   *
   * @param since when the user's last job ended
   * @param asked when the controller was last asked whether the user has another
   * @param rules the fingerprint that the {@code Leftovers} lines had at the job's end
   */
  public record Due(long uid, Instant since, Instant asked, int rules) {}

  private final Path folder;
  private final Locks locks;

  LeftoverFiles(Path folder, Locks locks) {
    this.folder = folder;
    this.locks = locks;
  }

  public List<Tally> tallies() {
    return all(TALLY, LeftoverFiles::tally);
  }

  /**
   * Notes what a job has left by now, in its state and in its user's tally.
   *
   * @param owned all that the user has, which no tally can pass
   * @return the bytes that were noted for the job before
   */
  public long note(JobFolder job, StepState step, JobFolder.Left left, long owned) {
    try (Locks.Held held = locks.leftovers()) {
      long noted = job.left().bytes();
      job.save(left);
      if (left.bytes() != noted) {
        long uid = step.key().uid();
        Optional<Tally> old = StateFile.read(tallyFile(job.node(), uid), LeftoverFiles::tally);
        long bytes = Math.max(0, old.map(Tally::bytes).orElse(0L) - noted) + left.bytes();
        long lastJob = left.bytes() == 0 && old.isPresent() ? old.get().lastJob() : job.id();
        Branch memory = step.layout().memory();
        int depth = memory.job().getNameCount() - memory.root().getNameCount();
        save(new Tally(job.node(), uid, Math.min(bytes, owned), lastJob, memory.root(), depth));
      }
      return noted;
    }
  }

  /** Lowers a tally, unless a job has added to it since it was read. */
  public void lower(Tally seen, long bytes) {
    try (Locks.Held held = locks.leftovers()) {
      if (bytes < seen.bytes()
          && StateFile.read(tallyFile(seen.node(), seen.uid()), LeftoverFiles::tally)
              .equals(Optional.of(seen))) {
        save(
            new Tally(
                seen.node(), seen.uid(), bytes, seen.lastJob(), seen.root(), seen.jobDepth()));
      }
    }
  }

  private void save(Tally tally) {
    Path file = tallyFile(tally.node(), tally.uid());
    if (tally.bytes() == 0) {
      file.toFile().delete();
      return;
    }
    StateFile.write(
        file,
        Map.of(
            "node", tally.node(),
            "uid", Long.toString(tally.uid()),
            "bytes", Long.toString(tally.bytes()),
            "last_job", Long.toString(tally.lastJob()),
            "root", tally.root().toString(),
            "job_depth", Integer.toString(tally.jobDepth())));
  }

  private Path tallyFile(String node, long uid) {
    return folder.resolve(TALLY + uid + "_" + node);
  }

  private static Tally tally(Map<String, String> fields) {
    return new Tally(
        StateFile.required(fields, "node"),
        StateFile.number(fields, "uid"),
        StateFile.number(fields, "bytes"),
        StateFile.number(fields, "last_job"),
        Path.of(StateFile.required(fields, "root")),
        (int) StateFile.number(fields, "job_depth"));
  }

  public List<Due> due() {
    return all(DUE, LeftoverFiles::due);
  }

  public void save(Due due) {
    try (Locks.Held held = locks.leftovers()) {
      write(due);
    }
  }

  /** Changes or removes a mark, unless another job's end has renewed it since it was read. */
  public void replace(Due seen, Optional<Due> next) {
    try (Locks.Held held = locks.leftovers()) {
      if (StateFile.read(dueFile(seen.uid()), LeftoverFiles::due).equals(Optional.of(seen))) {
        next.ifPresentOrElse(this::write, () -> cancel(seen.uid()));
      }
    }
  }

  /** Keeps the user's shared memory after all. */
  public void cancel(long uid) {
    dueFile(uid).toFile().delete();
  }

  /** Leaves word for the shell that waits for an embedded step to run {@code sweep --wait}. */
  public void askForRemoval() {
    StateFile.write(folder.resolve("sweep"), Map.of());
  }

  private void write(Due due) {
    StateFile.write(
        dueFile(due.uid()),
        Map.of(
            "uid",
            Long.toString(due.uid()),
            "since",
            Long.toString(nanos(due.since())),
            "asked",
            Long.toString(nanos(due.asked())),
            "rules",
            Integer.toString(due.rules())));
  }

  private static long nanos(Instant time) {
    return Duration.between(Instant.EPOCH, time).toNanos();
  }

  private Path dueFile(long uid) {
    return folder.resolve(DUE + uid);
  }

  private static Due due(Map<String, String> fields) {
    return new Due(
        StateFile.number(fields, "uid"),
        Instant.EPOCH.plusNanos(StateFile.number(fields, "since")),
        Instant.EPOCH.plusNanos(StateFile.number(fields, "asked")),
        (int) StateFile.number(fields, "rules"));
  }

  private <T> List<T> all(String prefix, Function<Map<String, String>, T> parser) {
    return Store.names(folder).stream()
        .filter(name -> name.startsWith(prefix))
        .sorted()
        .flatMap(name -> StateFile.read(folder.resolve(name), parser).stream())
        .toList();
  }
}
