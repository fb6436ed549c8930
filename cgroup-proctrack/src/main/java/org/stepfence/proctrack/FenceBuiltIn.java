package org.stepfence.proctrack;

import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.job.ForwardSockets;
import org.stepfence.proctrack.kernel.Daemons;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.retry.Retries;
import org.stepfence.proctrack.slurm.Accounting;
import org.stepfence.proctrack.slurm.SlurmAccounting;
import org.stepfence.proctrack.step.Machine;
import org.stepfence.proctrack.step.SweepTimer;
import org.stepfence.proctrack.step.Sweeper;
import org.stepfence.proctrack.supervise.Supervisor;
import org.stepfence.spi.BuiltIn;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;
import org.stepfence.spi.StepHost;

/** What the built-in plugin keeps for as long as its JVM lives. */
public final class FenceBuiltIn implements BuiltIn {
  private final Machine machine;
  private final Supervisor supervisor;
  private final Accounting accounting;
  private final Retries retries;
  private final ForwardSockets sockets = new ForwardSockets();
  private final SweepTimer sweeps = new SweepTimer();
  private volatile @Nullable RuleSet latestRules;

  public FenceBuiltIn() {
    this(Machine.real());
  }

  private FenceBuiltIn(Machine machine) {
    this(machine, Supervisor.onThreads(machine), new SlurmAccounting(), Retries.real(machine));
  }

  FenceBuiltIn(Machine machine, Supervisor supervisor, Accounting accounting, Retries retries) {
    this.retries = retries;
    this.accounting = accounting;
    this.machine = machine;
    this.supervisor = supervisor;
  }

  /** One whose steps start no thread, and touch only this kernel and this folder. */
  public static FenceBuiltIn withoutThreads(Kernel kernel, Path folder) {
    Machine machine = new Machine(kernel, folder, folder.resolve("records"));
    return new FenceBuiltIn(
        machine,
        Supervisor.byHand(machine, InstantSource.system()),
        new SlurmAccounting(),
        Retries.real(machine));
  }

  @Override
  public Configured configure(List<ConfigLine> lines) throws ConfigException {
    RuleSet rules = RuleSet.parse(lines);
    return new Configured() {
      @Override
      public BuiltInPlugin newPlugin(StepHost host) {
        return new FencePlugin(
            machine, supervisor, sockets, sweeps, accounting, retries, rules, host);
      }

      @Override
      public void putInForce() {
        latestRules = rules;
      }
    };
  }

  @Override
  public void serve() {
    supervisor.holdSharedLimits();
    var unused = new UserSocket(machine).serve();
    Daemons.start("stepfence-requeues", retries::serve);
    Daemons.start(
        "stepfence-sweep",
        () -> sweeps.serve(() -> rulesInForce().map(rules -> new Sweeper(machine, rules))));
  }

  Optional<RuleSet> rulesInForce() {
    return Optional.ofNullable(latestRules);
  }

  @Override
  public boolean isResponsive() {
    return supervisor.isResponsive();
  }
}
