package org.stepfence.proctrack.supervise;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.stepfence.api.Task;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.config.OomPolicy;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Poll;
import org.stepfence.proctrack.report.KillRecord;
import org.stepfence.proctrack.report.LimitRecord;
import org.stepfence.proctrack.state.Counters;
import org.stepfence.proctrack.state.JobFolder;
import org.stepfence.proctrack.step.FencedStep;
import org.stepfence.proctrack.step.Machine;

/**
 * Everything that follows a kill in one step: ending what must end with it, telling, and recording.
 */
final class KillResponse {
  private final Machine machine;
  private final Cgroups cgroups;
  private final FencedStep step;
  private final Audience audience;
  private final OomLog oomLog;
  private final KillCounter counter;
  private final KillExplainer explainer;
  private final KillRateLimiter teller = new KillRateLimiter();
  private final boolean slurmEndsStep;
  private final OomPolicy policy;
  // Once a task is being ended, the kernel counts its other processes too; they are no culprits.
  private final Set<Path> ended = new HashSet<>();
  private final boolean killsTasks;
  private long kills;

  KillResponse(Machine machine, FencedStep step, Audience audience, OomLog oomLog) {
    this.machine = machine;
    this.cgroups = machine.cgroups();
    this.step = step;
    this.audience = audience;
    this.oomLog = oomLog;
    this.counter = new KillCounter(cgroups, step.memory().step(), step.state().toldKills());
    this.explainer = new KillExplainer(machine, step);
    this.slurmEndsStep = cgroups.memory().killsTogether(step.memory().step());
    this.policy = step.plan().onOom().stricter(slurmEndsStep ? OomPolicy.STEP : OomPolicy.PROCESS);
    this.killsTasks = step.plan().killsTasks() || slurmEndsStep;
    for (long told : counter.told().values()) {
      kills += told;
    }
  }

  KillCounter counter() {
    return counter;
  }

  long kills() {
    return kills;
  }

  /** Whether a kill fails the step even if every task exits 0. */
  boolean failsStep() {
    return policy != OomPolicy.PROCESS;
  }

  /** Deals with the kills that the kernel has counted since the last look. */
  void look(Optional<MemoryUse> sample) {
    Map<Path, Long> untold = counter.untold();
    if (untold.isEmpty()) {
      return;
    }
    // First of all, so that on v1 the task does as little as possible without its child.
    endTasks(untold.keySet());

    List<OomReport> reports =
        oomLog.claim(
            victim -> cgroups.folderOf(Controller.MEMORY, victim).startsWith(step.memory().step()));
    untold = counter.untold(); // The kernel logs a kill before it counts it.
    List<KillRecord> records = new ArrayList<>();
    for (Path leaf : culprits(untold.keySet(), reports)) {
      List<OomReport> own =
          reports.stream()
              .filter(
                  report -> cgroups.folderOf(Controller.MEMORY, report.victimCgroup()).equals(leaf))
              .toList();
      long count = killsTasks ? 1 : untold.getOrDefault(leaf, 1L);
      records.addAll(explainer.explain(leaf, count, own, sample, policy));
    }
    counter.markTold(untold);
    finish(records, untold.keySet());
    saveState();
  }

  void saveState() {
    step.job().save(step.rankedState().withToldKills(counter.told()));
  }

  private List<Path> culprits(Set<Path> leaves, List<OomReport> reports) {
    List<Path> culprits = leaves.stream().filter(leaf -> !ended.contains(leaf)).toList();
    if (!slurmEndsStep || culprits.isEmpty()) {
      return culprits;
    }
    // The kernel has killed in every task, and only its log says where it began.
    if (!reports.isEmpty()) {
      return List.of(cgroups.folderOf(Controller.MEMORY, reports.get(0).victimCgroup()));
    }
    return List.of(step.tasks().size() == 1 ? culprits.get(0) : step.memory().step());
  }

  /** Kills one process for the user's quota, and says whether it was still there. */
  boolean killForQuota(long pid, MemoryUse ofUser) {
    for (Path leaf : counter.leaves()) {
      String name = machine.proc().name(pid).orElse("");
      if (!cgroups
          .kernel()
          .signal(
              () -> cgroups.processes(leaf).contains(pid) ? victims(leaf, pid) : Set.of(),
              Kernel.SIGKILL)
          .isEmpty()) {
        OomReport victim =
            new OomReport(
                Optional.empty(),
                leaf.toString(),
                name,
                pid,
                Optional.of(ofUser),
                Optional.empty());
        finish(
            List.of(explainer.explainQuota(leaf, victim, ofUser.unreclaimable(), policy)),
            Set.of(leaf));
        return true;
      }
    }
    return false;
  }

  // Where the task must end too, it is signalled before its child, or it might still exit 0.
  private Set<Long> victims(Path leaf, long pid) {
    Set<Long> victims = new LinkedHashSet<>();
    if (killsTasks) {
      step.taskIn(leaf)
          .map(Task::pid)
          .filter(cgroups.processes(leaf)::contains)
          .ifPresent(victims::add);
    }
    victims.add(pid);
    return victims;
  }

  /**
   * Signals what is left in these cgroups, if the policy ends tasks, and says whether nothing was.
   */
  private boolean endTasks(Set<Path> leaves) {
    boolean empty = true;
    for (Path leaf : killsTasks ? leaves : Set.<Path>of()) {
      empty &= cgroups.kernel().signal(() -> processesOfTask(leaf), Kernel.SIGKILL).isEmpty();
    }
    return empty;
  }

  private Set<Long> processesOfTask(Path leaf) {
    Set<Long> pids = cgroups.processes(leaf);
    pids.remove(step.state().slurmstepd()); // In Slurm's v1 tree it sits in the step's cgroup.
    return pids;
  }

  private void finish(List<KillRecord> records, Set<Path> leaves) {
    if (records.isEmpty()) {
      return;
    }
    Counters counters = new Counters();
    for (KillRecord kill : records) {
      audience.tellKill(teller.tell(kill, Instant.now()));
      audience.notifyPlugins(kill, step.taskRanked(kill.rank()));
      LimitRecord limit = kill.limit();
      counters.add(Counters.KILLS + (limit == null ? "unknown" : limit.kind()), 1);
    }
    kills += records.size();
    step.job().mark(JobFolder.Mark.HAD_KILL);
    try {
      endRest(leaves);
    } finally {
      machine.records().append(records);
      counters.flushTo(machine.store());
    }
  }

  private void endRest(Set<Path> leaves) {
    if (policy == OomPolicy.TASK) {
      ended.addAll(leaves);
      Poll.until(Duration.ofSeconds(1), () -> endTasks(leaves));
      return;
    }
    if (policy == OomPolicy.JOB) {
      audience.job().endJob();
    } else if (policy == OomPolicy.STEP) {
      audience.job().killStep();
    }
    if (killsTasks) {
      ended.addAll(counter.leaves());
      machine.tracker().killTasks(step.layout().tracked());
    }
  }

  /** Prints the summary of a storm if it is due by then. */
  void summarize(Instant now) {
    audience.tellKill(teller.summary(now));
  }
}
