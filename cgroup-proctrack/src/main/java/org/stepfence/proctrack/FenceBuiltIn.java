package org.stepfence.proctrack;

import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.launch.SweepTimer;
import org.stepfence.proctrack.launch.Sweeper;
import org.stepfence.proctrack.leftovers.Leftovers.SharedMemory;
import org.stepfence.proctrack.supervise.Supervisor;
import org.stepfence.spi.BuiltIn;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.ConfigException;
import org.stepfence.spi.ConfigLine;
import org.stepfence.spi.StepHost;

/** What the built-in plugin keeps for as long as its JVM lives. */
public final class FenceBuiltIn implements BuiltIn {

  private final Node node;
  private final Supervisor supervisor;
  private final SweepTimer sweeps = new SweepTimer();
  private volatile Optional<RuleSet> rulesInForce = Optional.empty();

  public FenceBuiltIn() {
    this(Node.real(uid -> Optional.empty()));
  }

  private FenceBuiltIn(Node node) {
    this(node, Supervisor.onThreads(node.store, node.cgroups, node.leftovers, node.accounting()));
  }

  FenceBuiltIn(Node node, Supervisor supervisor) {
    this.node = node;
    this.supervisor = supervisor;
  }

  private record RehearsalController() implements Sweeper.SlurmController {
    @Override
    public List<Job> over(List<Job> jobs) {
      return List.of();
    }

    @Override
    public Size memoryForJobs(String node) {
      return Size.ofMebibytes(4096);
    }
  }

  /** One that supervises no step, and touches only this kernel and this folder. */
  public static FenceBuiltIn forRehearsal(Kernel kernel, Path folder, boolean asService) {
    Node node =
        Node.of(
            kernel,
            new Store(folder, folder.resolve("records")),
            SharedMemory.in(folder.resolve("shm")),
            new RehearsalController(),
            uid -> Optional.empty());
    if (asService) {
      node.store.holdInMemory();
    }
    return new FenceBuiltIn(
        node,
        Supervisor.byHand(
            node.store, node.cgroups, node.leftovers, node.accounting(), InstantSource.system()));
  }

  @Override
  public Configured configure(List<ConfigLine> lines) throws ConfigException {
    RuleSet rules = RuleSet.parse(lines);
    return new Configured() {
      @Override
      public BuiltInPlugin newPlugin(StepHost host) {
        return new FencePlugin(node, supervisor, sweeps, node.sweeper(rules), host);
      }

      @Override
      public void jobEnded(String nodeName, long job) {
        node.sweeper(rules).clear(node.store.job(nodeName, job), false).log();
      }

      @Override
      public void putInForce() {
        rulesInForce = Optional.of(rules);
      }
    };
  }

  @Override
  public void serve() {
    supervisor.holdSharedLimits();
    var unused = node.jobs().serveUsers(() -> rulesInForce.map(node::operators).orElse(Set.of()));
    Threads.start("stepfence-requeues", node.retries::serve);
    Threads.start("stepfence-comment", node.comments::finishTheRest);
    Threads.start("stepfence-sweep", () -> node.serveSweeps(sweeps, this::rulesInForce));
  }

  Optional<RuleSet> rulesInForce() {
    return rulesInForce;
  }

  @Override
  public boolean isResponsive() {
    return supervisor.isResponsive();
  }
}
