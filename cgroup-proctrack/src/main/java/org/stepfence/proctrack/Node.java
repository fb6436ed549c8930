package org.stepfence.proctrack;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.stepfence.accounting.Counters;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.api.IdSet;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.config.NodeRules;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.launch.CgroupCheck;
import org.stepfence.proctrack.launch.NodeMemory;
import org.stepfence.proctrack.launch.Sweep;
import org.stepfence.proctrack.launch.SweepTimer;
import org.stepfence.proctrack.launch.Sweeper;
import org.stepfence.proctrack.leftovers.Leftovers;
import org.stepfence.proctrack.leftovers.Leftovers.SharedMemory;
import org.stepfence.proctrack.query.AllJobs;
import org.stepfence.proctrack.query.RunningJobs;
import org.stepfence.proctrack.retry.Retries;
import org.stepfence.proctrack.summary.Comments;

/**
 * The parts of this machine, which may be several of Slurm's nodes, and all that the command can
 * ask of it. Failures are {@link KernelException}s, or a {@link NodeFault} where no cgroups are
 * mounted.
 */
public final class Node {

  final Store store;
  final Cgroups cgroups;
  final Leftovers leftovers;
  final Retries retries;
  final Comments comments;
  final NodeMemory memory;
  private final AllJobs jobs;
  private final Sweeper.SlurmController controller;
  private final LongFunction<Optional<String>> userNames;

  /** Make one for each process, since its locks belong to that. */
  public Node(
      Kernel kernel,
      Store store,
      SharedMemory sharedMemory,
      Sweeper.SlurmController controller,
      Accounting accounting,
      Retries retries,
      LongFunction<Optional<String>> userNames) {
    this.store = store;
    this.cgroups = new Cgroups(kernel);

    this.leftovers = new Leftovers(store, cgroups, sharedMemory);
    this.retries = retries;
    this.comments = new Comments(store, accounting);
    this.jobs = new AllJobs(store, cgroups, leftovers, userNames);
    this.controller = controller;
    this.memory = new NodeMemory(store, controller);
    this.userNames = userNames;
  }

  public static Node real(LongFunction<Optional<String>> userNames) {
    return of(
        Kernel.real(),
        new Store(Path.of("/run/stepfence"), Path.of("/var/log/stepfence/records.jsonl")),
        SharedMemory.real(),
        Sweeper.SlurmController.real(),
        userNames);
  }

  /** With Slurm's own commands. */
  static Node of(
      Kernel kernel,
      Store store,
      SharedMemory memory,
      Sweeper.SlurmController controller,
      LongFunction<Optional<String>> userNames) {
    return new Node(
        kernel,
        store,
        memory,
        controller,
        Accounting.real(),
        Retries.real(store, new Proc(kernel)),
        userNames);
  }

  public AllJobs jobs() {
    return jobs;
  }

  /** The controller and slurmdbd, with the caller's rights. */
  public Accounting accounting() {
    return comments.accounting();
  }

  /**
   * Starts a step in each job. {@code seconds} is the time between a node's answers, or 0 for just
   * one.
   */
  public RunningJobs look(List<Accounting.Queued> running, int seconds) throws IOException {
    return new RunningJobs(running, seconds, callersUid(), userNames);
  }

  Sweeper sweeper(RuleSet rules) {
    return new Sweeper(store, cgroups, leftovers, rules);
  }

  public Sweep sweep(RuleSet rules, boolean dryRun) {
    if (!dryRun) {
      finishWhatStepsLeft();
    }
    return sweeper(rules).sweep(true, controller, dryRun);
  }

  /** Sweeps until no job is left whose slurmstepd has died, or only stuck ones, and no retry. */
  public Sweep sweepUntilSettled(RuleSet rules) throws InterruptedException {
    Sweep sum = new Sweep(false, List.of(), List.of());
    do {
      finishWhatStepsLeft();
      sum = sum.then(new SweepTimer().settle(sweeper(rules), controller));
    } while (retries.awaitTurn());
    return sum;
  }

  private void finishWhatStepsLeft() {
    retries.takeTurns();
    comments.finishTheRest();
  }

  /** In the node service, until interrupted. */
  void serveSweeps(SweepTimer timer, Supplier<Optional<RuleSet>> rules) {
    timer.serve(() -> rules.get().map(this::sweeper), controller);
  }

  public Path recordsFile() {
    return store.recordsFile();
  }

  /** What has been counted since the machine booted, by the names in {@link Counters}. */
  public Map<String, Long> counters() {
    return store.counters();
  }

  public boolean isV2() {
    return cgroups.isV2();
  }

  /** The slice is where Slurm keeps its scope, if jobs will be in Slurm's tree. */
  public CgroupCheck.Report checkCgroups(NodeRules rules, Optional<String> slurmsSlice) {
    return new CgroupCheck(cgroups, rules).run(slurmsSlice);
  }

  /** The nodes that have run a job here; before any has, those that Slurm has on this host. */
  public List<String> names(Function<String, List<String>> nodesOnHost) {
    List<String> known = store.nodes();
    return known.isEmpty() ? nodesOnHost.apply(hostName()) : known;
  }

  /** The groups whose members may see all jobs on this machine. */
  public Set<String> operators(RuleSet rules) {
    return rules.forNode(names(List::of).get(0)).get(Setting.OPERATORS);
  }

  /** In the sizer, for {@code stepfence metrics}. It takes root. */
  public void countRoundOfSizer() {
    store.count(Map.of(Counters.SIZER_ROUNDS, 1L));
  }

  /** Whether a job has run here since the machine booted, or Slurm has a node on this host. */
  public boolean runsJobs(Predicate<String> hostHasNode) {
    return !store.nodes().isEmpty() || hostHasNode.test(hostName());
  }

  private String hostName() {
    return cgroups
        .kernel()
        .read(Path.of("/proc/sys/kernel/hostname"))
        .orElse("localhost")
        .replaceFirst("\\..*", "");
  }

  public Size ram() {
    return cgroups.ram();
  }

  /** The threads of each online core; none if the kernel does not show its topology. */
  public List<IdSet> cores() {
    return cpus("online").stream()
        .mapToObj(cpu -> cpus("cpu" + cpu + "/topology/thread_siblings_list"))
        .filter(threads -> !threads.isEmpty())
        .distinct()
        .toList();
  }

  private IdSet cpus(String file) {
    return IdSet.parse(cgroups.kernel().text(Path.of("/sys/devices/system/cpu", file)).strip());
  }

  /** The real uid of this process. */
  public long callersUid() {
    return cgroups.kernel().field(Path.of("/proc/self/status"), "Uid:").orElseThrow();
  }
}
