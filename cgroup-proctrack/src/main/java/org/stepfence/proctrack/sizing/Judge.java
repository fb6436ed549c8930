package org.stepfence.proctrack.sizing;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.Sized;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.accounting.slurm.PendingJobs.Job;
import org.stepfence.accounting.slurm.PendingJobs.Partition;
import org.stepfence.accounting.waste.Kind;
import org.stepfence.accounting.waste.Kinds.Verdict;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Selector;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.query.Description;
import org.stepfence.spi.HostList;
import org.stepfence.spi.Slurm;

/** Decides for one round what each pending job is to reserve. It makes no call to Slurm. */
final class Judge {
  /** Such a job must not start by seeming smaller. */
  private static final Pattern TOO_LARGE = Pattern.compile("MaxMem|BadConstraints|PartitionConfig");

  /** A sized job is changed again only for this much more, or this much less. */
  private static final double MORE = 1.1;

  private static final double LESS = 0.75;

  /**
   * The MiB are values of the job's memory option.
   *
   * @param reservedMib what it is to have, which may be what it has
   */
  record Ruling(Job job, long askedMib, long reservedMib, String why) {
    boolean changes() {
      return reservedMib != job.mebibytes();
    }
  }

  private record Selectors(long uid, String partitions, String account, String qos) {}

  private final RuleSet rules;
  private final Experience experience;
  private final Map<String, Partition> partitions;
  private final Identities identities;
  private final List<HostList> hostLists;
  private final Map<String, Collection<String>> typicalNodes = new HashMap<>();
  private final Map<String, Optional<String>> partitionObstacles = new HashMap<>();
  private final Map<Selectors, Optional<String>> obstacles = new HashMap<>();
  private final Map<Kind, Verdict> verdicts = new HashMap<>();

  Judge(
      RuleSet rules,
      Experience experience,
      Map<String, Partition> partitions,
      Identities identities) {
    this.rules = rules;
    this.experience = experience;
    this.partitions = partitions;
    this.identities = identities;
    this.hostLists =
        rules.mentions(Selector.NODE).stream()
            .map(RuleSet.Mention::name)
            .distinct()
            .map(HostList::new)
            .toList();
  }

  /** Whether a job with these rules may be sized. */
  static boolean allows(JobSettings settings) {
    return settings.get(Setting.AUTO_SIZE) && settings.get(Setting.REQUEUE_VICTIMS);
  }

  Ruling rule(Job job) {
    long present = job.mebibytes();
    Optional<Sized> note = AdminComment.sized(job.comment());
    long asked = note.map(sized -> sized.asked().bytes() >> 20).orElse(present);
    Optional<Sized> sized = note.filter(any -> present != asked);
    Optional<String> untouchable =
        sized.filter(known -> known.reservedBytes() >> 20 != present).isPresent()
            ? Optional.of("someone else has changed its memory")
            : untouchable(job);
    if (untouchable.isPresent()) {
      return new Ruling(job, asked, present, untouchable.get());
    }
    if (job.restarts() > 0) {
      return new Ruling(job, asked, asked, "it has been requeued");
    }
    Kind kind = Kind.of(job.uid(), job.name(), job.requested(), sized);
    Verdict verdict =
        obstacle(job, kind)
            .map(Verdict::leave)
            .orElseGet(() -> verdicts.computeIfAbsent(kind, experience.kinds::judge));
    long wanted = verdict.mebibytesOf(asked);
    boolean isNear =
        sized.isPresent() && wanted < asked && wanted < MORE * present && wanted > LESS * present;
    return new Ruling(job, asked, isNear ? present : wanted, verdict.why());
  }

  private static Optional<String> untouchable(Job job) {
    Accounting.Tres all = job.requested();
    if (!AdminComment.isEmptyOrOurs(job.comment())) {
      return Optional.of("its AdminComment is not ours");
    }
    if (!job.isBatch() || job.isHeterogeneous()) {
      return Optional.of(job.isBatch() ? "it is heterogeneous" : "it is no batch job");
    }
    boolean addsUp =
        all.mebibytes() == job.mebibytes() * all.nodes()
            || all.mebibytes() == job.mebibytes() * all.cpus();
    return job.mebibytes() == 0 || job.asksPerGpu() || !addsUp
        ? Optional.of("its memory is not a plain --mem or --mem-per-cpu")
        : Optional.empty();
  }

  /** Why it must have all that it asked for. */
  private Optional<String> obstacle(Job job, Kind kind) {
    if (!job.mayRequeue()) {
      return Optional.of("it cannot be requeued");
    }
    if (TOO_LARGE.matcher(job.reason()).find()) {
      return Optional.of("it waits for " + job.reason());
    }
    for (String name : job.partitions().split(",", -1)) {
      long most = partition(name).mostPerCpu();
      if (most > 0 && kind.requestedMib() > most * kind.cpus()) {
        return Optional.of("it would lose the CPUs that it gets under MaxMemPerCPU");
      }
      // While it waits for something else, its reason does not show this.
      long mostPerNode = partition(name).mostPerNode();
      if (mostPerNode > 0 && kind.requestedMib() > mostPerNode * job.requested().nodes()) {
        return Optional.of("it asks for more than MaxMemPerNode in partition " + name);
      }
    }
    return obstacles.computeIfAbsent(
        new Selectors(job.uid(), job.partitions(), job.account(), job.qos()), this::obstacle);
  }

  private Optional<String> obstacle(Selectors job) {
    for (String name : job.partitions().split(",", -1)) {
      for (String node : typicalNodes.computeIfAbsent(name, this::typicalNodes)) {
        for (String qos : job.qos().split(",", -1)) {
          JobSettings settings =
              rules.forJob(
                  Description.plain(
                      node,
                      identities.of(job.uid()),
                      name,
                      job.account(),
                      qos,
                      new Slurm.Cpus(1, 1),
                      Size.ZERO,
                      Size.ZERO));
          if (!allows(settings) || !settings.get(Setting.ENFORCE)) {
            return Optional.of(
                "it does not have AutoSize=yes, Enforce=yes and RequeueVictims=yes on " + node);
          }
        }
      }
      Optional<String> ofNodes = partitionObstacles.computeIfAbsent(name, this::cannotLend);
      if (ofNodes.isPresent()) {
        return ofNodes;
      }
    }
    return Optional.empty();
  }

  private Optional<String> cannotLend(String name) {
    List<String> nodes = partition(name).nodes();
    return nodes.isEmpty()
        ? Optional.of("partition " + name + " has no working node")
        : nodes.stream()
            .filter(node -> !experience.takesSizedJobs(node))
            .findFirst()
            .map(
                node ->
                    "it may run on " + node + ", whose last job has not shown that it can lend");
  }

  /** One node for each way in which the config's host lists can match. */
  private Collection<String> typicalNodes(String name) {
    Map<List<HostList>, String> typical = new LinkedHashMap<>();
    for (String node : partition(name).nodes()) {
      typical.putIfAbsent(hostLists.stream().filter(list -> list.contains(node)).toList(), node);
    }
    return typical.values();
  }

  private Partition partition(String name) {
    return partitions.getOrDefault(name, new Partition(List.of(), 0, 0));
  }
}
