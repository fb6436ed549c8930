package org.stepfence.proctrack;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.stepfence.api.JobScript;
import org.stepfence.api.Option;
import org.stepfence.api.Resume;
import org.stepfence.api.Size;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.StepHook;
import org.stepfence.api.StepId;
import org.stepfence.api.TaskHook;
import org.stepfence.api.TaskInit;
import org.stepfence.api.WordOr;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.node.Machine;
import org.stepfence.proctrack.node.SweepTimer;
import org.stepfence.proctrack.node.Sweeper;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.plan.Request;
import org.stepfence.proctrack.report.StepRecord;
import org.stepfence.proctrack.rules.OomPolicy;
import org.stepfence.proctrack.rules.Rules;
import org.stepfence.proctrack.rules.TaskMemory;
import org.stepfence.proctrack.state.Counters;
import org.stepfence.proctrack.watch.Audience;
import org.stepfence.proctrack.watch.StepWatch;
import org.stepfence.proctrack.watch.Watcher;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.StepHost;

/** The hooks of the built-in plugin, for one step or epilog. */
@SpankPlugin(name = "fence")
public final class FencePlugin implements BuiltInPlugin {
  private static final Logger LOG = LoggerFactory.getLogger(FencePlugin.class);

  /** The options of srun, sbatch and salloc. */
  public record Options(
      @Option(
              name = "fence-task-mem",
              label = "SIZE[,SIZE...]|share|none",
              words = {"share", "none"},
              min = 1 << 20,
              help =
                  "Memory limit for each task with its children: by rank, the last size repeating; share divides the step's limit")
          Optional<WordOr<List<Size>>> taskMemory,
      @Option(
              name = "fence-min-task-mem",
              label = "SIZE",
              min = 1 << 20,
              help = "Fail the step at once unless its limits leave each task this much memory")
          Optional<Size> minTaskMemory,
      @Option(name = "fence-oom", help = "What ends when the kernel kills a process for memory")
          Optional<OomPolicy> onOom,
      @Option(name = "fence-report", help = "Print a memory summary when the step ends")
          Optional<Boolean> report) {

    Request request() {
      return new Request(taskMemory.map(Options::taskMemory), minTaskMemory, onOom, report);
    }

    private static TaskMemory taskMemory(WordOr<List<Size>> given) {
      return given instanceof WordOr.Value<List<Size>> sizes
          ? new TaskMemory.ByRank(sizes.value())
          : TaskMemory.parse(((WordOr.Word<List<Size>>) given).word());
    }
  }

  private final Machine machine;
  private final Watcher watcher;
  private final Rules rules;
  private final StepHost host;
  private final Counters counters = new Counters();
  private Optional<Plan> plan = Optional.empty();
  private @Nullable Teardown teardown;
  private @Nullable StepWatch watch;
  private @Nullable StepRecord record;

  FencePlugin(Machine machine, Watcher watcher, Rules rules, StepHost host) {
    this.machine = machine;
    this.watcher = watcher;
    this.rules = rules;
    this.host = host;
  }

  @Override
  public void taskPostFork(TaskHook hook) {
    // Every task is known by now, and none runs before the last has had this hook.
    if (hook.task().localId() == 0) {
      start(hook);
    }
  }

  @Override
  public void externPostFork(StepHook hook) {
    start(hook);
  }

  private void start(StepHook hook) {
    counters.add(Counters.STEPS, 1);
    takeOn(hook, Launch::start);
  }

  @Override
  public void resume(Resume hook) {
    takeOn(hook, Launch::resume);
  }

  private void takeOn(StepHook hook, Consumer<Launch> how) {
    Launch launch = new Launch(machine, rules, host, hook);
    try {
      how.accept(launch);
    } finally {
      plan = launch.plan();
      teardown =
          launch.fenced().map(step -> new Teardown(machine, host, step.state())).orElse(null);
    }
    if (launch.fenced().isPresent()) {
      host.publish(launch.fenced().get());
      watch = watcher.watch(launch.fenced().get(), new Audience(hook.running(), host));
    }
  }

  @Override
  public void taskInit(TaskInit hook) {
    if (plan.isPresent()) {
      TaskVariables.set(hook.environment(), plan.get(), hook.task());
    }
  }

  @Override
  public void lastTaskExit(StepHook hook) {
    try {
      finishWatch();
    } finally {
      if (teardown != null) {
        teardown.endLeftovers();
      }
    }
  }

  private void finishWatch() {
    StepWatch watching = watch;
    watch = null;
    if (watching != null) {
      record = watcher.finish(watching);
    }
  }

  @Override
  public void exit(StepHook hook) {
    try {
      finishWatch();
    } finally {
      if (record != null) {
        machine.records().append(List.of(record));
      }
      if (teardown != null) {
        teardown.restoreJob(plan.orElseThrow());
        teardown.removeCgroups();
      }
    }
    // The extern step is the job's last, and under PrologFlags=RunInJob no epilog follows it.
    if (hook.step().id() == StepId.Special.EXTERN) {
      clear(hook.nodeName(), hook.job().id());
    }
  }

  @Override
  public void jobEpilog(JobScript hook) {
    clear(hook.nodeName(), hook.jobId());
  }

  private void clear(String node, long job) {
    try {
      SweepTimer.log(new Sweeper(machine, rules).clear(machine.store().job(node, job), false));
    } catch (KernelException e) {
      LOG.warn("{}; 'stepfence sweep' clears what job {} left", e.getMessage(), job);
    }
  }

  @Override
  public void hookTimed(String hook, long nanos) {
    counters.hookTook(hook, nanos);
    if (hook.equals("exit")) {
      counters.flushTo(machine.store());
    }
  }

  @Override
  public void refused() {
    counters.add(Counters.REFUSALS, 1);
  }

  @Override
  public void abandoned() {
    if (watch != null) {
      watcher.drop(watch);
    }
  }
}
