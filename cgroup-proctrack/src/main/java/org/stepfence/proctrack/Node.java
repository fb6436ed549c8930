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
import java.util.stream.Stream;
import org.stepfence.api.IdSet;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.NodeRules;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.report.LimitRecord;
import org.stepfence.proctrack.report.RecordLines;
import org.stepfence.proctrack.retry.Retries;
import org.stepfence.proctrack.slurm.Accounting;
import org.stepfence.proctrack.slurm.SlurmAccounting;
import org.stepfence.proctrack.state.Counters;
import org.stepfence.proctrack.step.Machine;
import org.stepfence.proctrack.step.Squeue;
import org.stepfence.proctrack.step.Sweep;
import org.stepfence.proctrack.step.SweepTimer;
import org.stepfence.proctrack.step.Sweeper;

/**
 * All that the command can ask of this machine, which may be several of Slurm's nodes. Failures are
 * {@link KernelException}s, or a {@link NodeFault} where no cgroups are mounted.
 */
public final class Node implements Jobs {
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

  /**
   * Whether jobs can be fenced. Errors and warnings give the cause and then the fix.
   *
   * @param accountsSwap empty while no memory cgroup exists to show it
   */
  public record CgroupReport(
      List<String> working,
      List<String> errors,
      List<String> warnings,
      Size swap,
      Optional<Boolean> accountsSwap) {}

  private final Machine machine;
  private final Sweeper.SlurmController controller;
  private final Accounting accounting;
  private final LongFunction<Optional<String>> userNames;
  private final Retries retries;

  public Node(
      Machine machine,
      Sweeper.SlurmController controller,
      Accounting accounting,
      LongFunction<Optional<String>> userNames) {
    this.accounting = accounting;
    this.machine = machine;
    this.controller = controller;
    this.userNames = userNames;
    this.retries = Retries.real(machine);
  }

  /** Make one for each JVM: its locks belong to the process. */
  public static Node real(LongFunction<Optional<String>> userNames) {
    return new Node(Machine.real(), new Squeue(), new SlurmAccounting(), userNames);
  }

  /** The caller's own jobs, through the node service. It needs no root. */
  public Jobs throughService() {
    return new ServedJobs(UserSocket.path(machine.store()));
  }

  /** What the node service would tell this user. */
  public Jobs jobsOf(long uid) {
    return new OwnJobs(machine, uid, userNames.apply(uid));
  }

  /** The controller and slurmdbd, with the caller's rights. */
  public Accounting accounting() {
    return accounting;
  }

  /**
   * Starts a step in each job. {@code seconds} is the time between a node's answers, or 0 for just
   * one.
   */
  public RunningJobs look(List<Accounting.Queued> jobs, int seconds) throws IOException {
    return new RunningJobs(jobs, seconds, callersUid(), userNames);
  }

  @Override
  public Status status() {
    return new StatusReader(machine, userNames).read(StatusReader.Filter.ALL);
  }

  @Override
  public Explanation explain(Target target) {
    return new Explanation(LiveJob.explain(machine.store(), target, userNames));
  }

  /** What a job would be given. */
  public static Explanation explain(Description job, RuleSet rules) {
    return new Explanation(List.of(DescribedJob.explain(job, rules)));
  }

  /** The signal's name is without SIG, and its number is this machine's. */
  public Delivery signal(Target target, String name, int number) throws IOException {
    return new Signaller(machine, accounting, name, number).send(target);
  }

  public Sweep sweep(RuleSet rules, boolean dryRun) {
    if (!dryRun) {
      retries.takeTurns();
    }
    return new Sweeper(machine, rules).sweep(true, controller, dryRun);
  }

  /** Sweeps until no job is left whose slurmstepd has died, or only stuck ones, and no retry. */
  public Sweep sweepUntilSettled(RuleSet rules) throws InterruptedException {
    Sweep sum = new Sweep(false, List.of(), List.of());
    do {
      retries.takeTurns();
      sum = sum.then(new SweepTimer().settle(new Sweeper(machine, rules), controller));
    } while (retries.awaitTurn());
    return sum;
  }

  @Override
  public RecordLines records() {
    return machine.records();
  }

  public Path recordsFile() {
    return machine.records().file();
  }

  public Totals counters() {
    Map<String, Long> counters = new TreeMap<>(machine.store().counters());
    Map<String, Long> kills = new LinkedHashMap<>();
    Stream.concat(
            Stream.of(LimitKind.values()).map(kind -> kind.name().toLowerCase(Locale.ROOT)),
            Stream.of(LimitRecord.NUMA_NODE, "unknown"))
        .forEach(kind -> kills.put(kind, counters.getOrDefault(Counters.KILLS + kind, 0L)));
    List<HookTimes> hooks =
        counters.keySet().stream()
            .filter(name -> name.startsWith(Counters.HOOK) && name.endsWith(".nanos"))
            .map(
                name ->
                    hookTimes(
                        name.substring(Counters.HOOK.length(), name.lastIndexOf('.')), counters))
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
    return machine.cgroups().isV2();
  }

  /** The slice is where Slurm keeps its scope, if jobs will be in Slurm's tree. */
  public CgroupReport checkCgroups(NodeRules rules, Optional<String> slurmsSlice) {
    return new CgroupCheck(machine.cgroups(), rules).run(slurmsSlice);
  }

  /** The nodes that have run a job here; before any has, those that Slurm has on this host. */
  public List<String> names(Function<String, List<String>> nodesOnHost) {
    List<String> known = machine.store().nodes();
    return known.isEmpty() ? nodesOnHost.apply(hostName()) : known;
  }

  /** Whether a job has run here since the machine booted, or Slurm has a node on this host. */
  public boolean runsJobs(Predicate<String> hostHasNode) {
    return !machine.store().nodes().isEmpty() || hostHasNode.test(hostName());
  }

  private String hostName() {
    return text("/proc/sys/kernel/hostname").orElse("localhost").replaceFirst("\\..*", "");
  }

  public Size ram() {
    return machine.ram().forJobs();
  }

  /** The threads of each online core; none if the kernel does not show its topology. */
  public List<IdSet> cores() {
    return cpus("online").stream()
        .flatMap(online -> online.stream().boxed())
        .flatMap(cpu -> cpus("cpu" + cpu + "/topology/thread_siblings_list").stream())
        .distinct()
        .toList();
  }

  private Optional<IdSet> cpus(String file) {
    return text("/sys/devices/system/cpu/" + file)
        .map(ids -> IdSet.parse(ids.strip()))
        .filter(ids -> !ids.isEmpty());
  }

  /** The real uid of this process. */
  public long callersUid() {
    return machine.proc().kernel().field(Path.of("/proc/self/status"), "Uid:").orElseThrow();
  }

  private Optional<String> text(String file) {
    return machine.proc().kernel().read(Path.of(file));
  }
}
