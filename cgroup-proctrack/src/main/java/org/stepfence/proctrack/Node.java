package org.stepfence.proctrack;

import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.stepfence.accounting.LimitRecord;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.api.IdSet;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.config.NodeRules;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.job.Counters;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.launch.CgroupCheck;
import org.stepfence.proctrack.launch.Sweep;
import org.stepfence.proctrack.launch.SweepTimer;
import org.stepfence.proctrack.launch.Sweeper;
import org.stepfence.proctrack.leftovers.Leftovers;
import org.stepfence.proctrack.leftovers.Leftovers.SharedMemory;
import org.stepfence.proctrack.query.AllJobs;
import org.stepfence.proctrack.query.AllJobs.Delivery;
import org.stepfence.proctrack.query.RunningJobs;
import org.stepfence.proctrack.query.Target;
import org.stepfence.proctrack.retry.Retries;
import org.stepfence.proctrack.summary.Comments;

/**
 * The parts of this machine, which may be several of Slurm's nodes, and all that the command can
 * ask of it. Failures are {@link KernelException}s, or a {@link NodeFault} where no cgroups are
 * mounted.
 */
public final class Node {
  /**
   * What has been counted since the machine booted.
   *
   * @param kills by the kind of limit; every kind is there, so that a rate shows its first kill
   */
  public record Totals(
      long steps,
      long refusals,
      long stalls,
      long processLimits,
      Map<String, Long> kills,
      List<HookTimes> hooks) {}

  /** How long one hook's calls took: in all, and how many stayed within each bound. */
  public record HookTimes(String name, long calls, long nanos, Map<Long, Long> callsWithinMillis) {}

  final Store store;
  final Cgroups cgroups;
  final Leftovers leftovers;
  final Retries retries;
  final Comments comments;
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
    this.userNames = userNames;
  }

  public static Node real(LongFunction<Optional<String>> userNames) {
    return of(
        Kernel.real(),
        new Store(Path.of("/run/stepfence"), Path.of("/var/log/stepfence/records.jsonl")),
        SharedMemory.real(),
        userNames);
  }

  /** With Slurm's own commands. */
  static Node of(
      Kernel kernel, Store store, SharedMemory memory, LongFunction<Optional<String>> userNames) {
    return new Node(
        kernel,
        store,
        memory,
        Sweeper.SlurmController.real(),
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

  /** The signal's name is without SIG, and its number is this machine's. */
  public Delivery signal(Target target, String name, int number) throws IOException {
    return jobs.signal(target, name, number, accounting());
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

  public Totals counters() {
    Map<String, Long> counters = store.counters();
    Map<String, Long> kills = new LinkedHashMap<>();
    Stream.concat(
            Stream.of(LimitKind.values()).map(kind -> kind.name().toLowerCase(Locale.ROOT)),
            Stream.of(LimitRecord.NUMA_NODE, "unknown"))
        .forEach(kind -> kills.put(kind, counters.getOrDefault(Counters.KILLS + kind, 0L)));
    List<HookTimes> hooks =
        counters.keySet().stream()
            .filter(name -> name.startsWith(Counters.HOOK) && name.endsWith(".nanos"))
            .map(name -> name.substring(Counters.HOOK.length(), name.lastIndexOf('.')))
            .map(hook -> hookTimes(hook, counters))
            .toList();
    return new Totals(
        counters.getOrDefault(Counters.STEPS, 0L),
        counters.getOrDefault(Counters.REFUSALS, 0L),
        counters.getOrDefault(Counters.STALLS, 0L),
        counters.getOrDefault(Counters.PROCESS_LIMITS, 0L),
        kills,
        hooks);
  }

  private static HookTimes hookTimes(String hook, Map<String, Long> counters) {
    List<Long> bounds = Counters.BUCKET_BOUNDS_MILLIS;
    Map<Long, Long> within = new TreeMap<>();
    long calls = 0;
    for (int i = 0; i <= bounds.size(); i++) {
      calls += counters.getOrDefault(Counters.HOOK + hook + ".bucket." + i, 0L);
      if (i < bounds.size()) {
        within.put(bounds.get(i), calls);
      }
    }
    return new HookTimes(
        hook, calls, counters.getOrDefault(Counters.HOOK + hook + ".nanos", 0L), within);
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
