package org.stepfence.proctrack.supervise;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.job.StateFile;
import org.stepfence.proctrack.job.StepState;
import org.stepfence.proctrack.kernel.KernelException;

/**
 * What the kernel is to do until the service can act at a shared limit: slow jobs down at a stop
 * line, and prefer the policy's victim if it must kill first. Writing either can block, so it has a
 * queue of its own. A state file lists both before they are written, for whoever must undo them.
 */
final class Backstop {
  private static final String LINE = "line";
  private static final String VICTIM = "victim";

  /** {@code stopLines} are values of {@code memory.high}, by cgroup. */
  record Wanted(Map<Path, Size> stopLines, Set<StepState> victims) {
    static final Wanted NOTHING = new Wanted(Map.of(), Set.of());

    Wanted plus(Wanted other) {
      Wanted both = new Wanted(new HashMap<>(stopLines), new HashSet<>(victims));
      both.stopLines.putAll(other.stopLines);
      both.victims.addAll(other.victims);
      return both;
    }
  }

  private enum Action {
    APPLY
  }

  private final Path file;
  private final Cgroups cgroups;
  private final boolean startsHelper;
  private final ActionQueues.Queue<Action> queue;
  private final BlockingQueue<CountDownLatch> launches = new LinkedBlockingQueue<>();
  private volatile Wanted wanted = Wanted.NOTHING;
  private volatile boolean hasWritten = true;
  private @Nullable Map<String, String> listed;
  private final Map<Path, Optional<Size>> written = new HashMap<>();
  private Set<StepState> preferred = Set.of();
  private @Nullable Process helper;

  Backstop(Path file, Cgroups cgroups, ActionQueues queues, boolean startsHelper) {
    this.file = file;
    this.cgroups = cgroups;
    this.startsHelper = startsHelper;
    this.queue = queues.newQueue("cannot prepare the kernel for a shared limit", action -> apply());
  }

  /** Each round it is written anew, since systemd resets its scope's limits when it reloads. */
  void want(Wanted next, boolean round, List<CountDownLatch> waiting) {
    boolean changed = !next.equals(wanted);
    wanted = next;
    launches.addAll(waiting);
    if (changed || !waiting.isEmpty() || (round && hasWritten)) {
      queue.submit(Action.APPLY);
    }
  }

  private void apply() {
    List<CountDownLatch> waiting = new ArrayList<>();
    launches.drainTo(waiting);
    try {
      write();
    } finally {
      waiting.forEach(CountDownLatch::countDown);
    }
  }

  private void write() {
    hasWritten = true;
    Wanted now = wanted;
    Map<String, String> before = listed != null ? listed : StateFile.read(file);
    Map<String, String> after = new TreeMap<>();
    for (StepState step : now.victims()) {
      String cgroup = step.memory().step().toString();
      String kept = before.get(cgroup);
      after.put(
          cgroup,
          kept != null
              ? kept
              : VICTIM + OomScores.read(cgroups.proc(), usersProcesses(cgroups, step)).encode());
    }
    for (Path cgroup : now.stopLines().keySet()) {
      Optional<Size> owners = ownersLine(cgroup, before.get(cgroup.toString()));
      after.put(cgroup.toString(), LINE + owners.map(high -> " " + high.bytes()).orElse(""));
    }
    before.forEach(
        (cgroup, kind) -> {
          if (!after.containsKey(cgroup)) {
            undo(Path.of(cgroup), kind);
          }
        });
    listed = null;
    boolean isListed = after.equals(before) || StateFile.write(file, after);
    // The kernel must know its victim before a line is raised.
    for (StepState step : now.victims()) {
      if (!preferred.contains(step)) {
        OomScores.raise(
            cgroups.proc(), () -> usersProcesses(cgroups, step), OomScores.LIKELY_VICTIM);
      }
    }
    preferred = now.victims();
    listed = isListed ? after : null;
    if (isListed && !now.stopLines().isEmpty() && reassureHelper()) {
      now.stopLines()
          .forEach(
              (cgroup, line) -> {
                Optional<Size> owners = earlierLine(after.getOrDefault(cgroup.toString(), LINE));
                setLine(cgroup, Optional.of(Collections.min(List.of(line, owners.orElse(line)))));
              });
    }
    hasWritten = !after.isEmpty();
  }

  /**
   * The {@code memory.high} that the cgroup's owner has given it, which is whatever we did not
   * write. {@code entry} is the cgroup's in the state file, if it has one.
   */
  private Optional<Size> ownersLine(Path cgroup, @Nullable String entry) {
    Optional<Size> present = cgroups.memory().high(cgroup);
    boolean isOurs =
        written.containsKey(cgroup) ? present.equals(written.get(cgroup)) : entry != null;
    return isOurs ? earlierLine(entry == null ? LINE : entry) : present;
  }

  private static Optional<Size> earlierLine(String entry) {
    return entry.equals(LINE)
        ? Optional.empty()
        : Optional.of(new Size(Long.parseLong(entry.substring(LINE.length() + 1))));
  }

  private void undo(Path cgroup, String kind) {
    if (kind.startsWith(LINE)) {
      setLine(cgroup, ownersLine(cgroup, kind));
      written.remove(cgroup);
    } else {
      OomScores.decode(kind)
          .restore(cgroups.proc(), () -> cgroups.processes(cgroup), OomScores.LIKELY_VICTIM);
    }
  }

  private void setLine(Path cgroup, Optional<Size> line) {
    try {
      written.put(cgroup, cgroups.memory().setHigh(cgroup, line));
    } catch (KernelException e) {
      if (cgroups.exists(cgroup)) {
        throw e;
      }
    }
  }

  /** A step's processes, but for those of Slurm's without which it would lose the job. */
  static Set<Long> usersProcesses(Cgroups cgroups, StepState step) {
    Set<Long> pids = cgroups.processes(step.memory().step());
    pids.remove(step.slurmstepd().pid());
    if (step.key().stepId() == StepId.Special.EXTERN) {
      pids.removeIf(cgroups.proc()::isRoots);
    }
    return pids;
  }

  /** The helper lifts the lines when its input ends or falls silent. Says whether it listens. */
  private boolean reassureHelper() {
    if (!startsHelper) {
      return true;
    }
    String script =
        System.getProperty("stepfence.home", "/usr/lib/stepfence") + "/bin/lift-stop-lines";
    try {
      if (helper == null || !helper.isAlive()) {
        helper =
            new ProcessBuilder(script, "--when-silent")
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectErrorStream(true)
                .start();
      }
      helper.getOutputStream().write('\n');
      helper.getOutputStream().flush();
      return true;
    } catch (IOException e) {
      throw new KernelException(
          "run " + script + ", without which no job is slowed down",
          String.valueOf(e.getMessage()));
    }
  }
}
