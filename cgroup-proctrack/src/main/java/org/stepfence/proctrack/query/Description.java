package org.stepfence.proctrack.query;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobCores;
import org.stepfence.api.JobMemory;
import org.stepfence.api.Size;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepId;
import org.stepfence.api.StepMemory;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.RuleSet.Subject;
import org.stepfence.proctrack.config.Selector;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.OomPolicy;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.plan.Planner;
import org.stepfence.proctrack.plan.Planner.Allocation;
import org.stepfence.proctrack.plan.Planner.ExistingLimits;
import org.stepfence.proctrack.plan.Request;
import org.stepfence.spi.Slurm;

/**
 * A job that does not exist, with one step.
 *
 * @param partition an empty one matches no rule
 * @param requestedMemory what its options ask for, which Slurm allocates only if it schedules
 *     memory
 * @param slurmLimits whether Slurm writes memory limits of its own on this node
 */
public record Description(
    String nodeName,
    Identity identity,
    String partition,
    Optional<String> account,
    Optional<String> qos,
    Slurm.Cpus cpus,
    Optional<Size> requestedMemory,
    JobMemory jobMemory,
    StepMemory stepMemory,
    int tasks,
    Request request,
    Size ram,
    boolean slurmLimits)
    implements Subject {
  /** The user and groups, with as much as this machine knows of them. */
  public record Identity(
      Optional<Long> uid, Optional<String> name, List<Long> gids, Set<String> groupNames) {}

  /** {@code (uid_t) -1}, which no user can have. */
  private static final long NO_UID = 0xffffffffL;

  /**
   * A job with no options of ours, on a node where Slurm sets no limit. An empty word matches no
   * rule.
   */
  public static Description plain(
      String node,
      Identity identity,
      String partition,
      String account,
      String qos,
      Slurm.Cpus cpus,
      Size memory,
      Size ram) {
    Optional<Size> allocated = Optional.of(memory).filter(size -> size.bytes() > 0);
    return new Description(
        node,
        identity,
        partition,
        Optional.of(account).filter(word -> !word.isEmpty()),
        Optional.of(qos).filter(word -> !word.isEmpty()),
        cpus,
        allocated,
        new JobMemory(allocated),
        new StepMemory(allocated),
        1,
        Request.NO_OPTIONS,
        ram,
        false);
  }

  /** What it would be given, planned as a launch would. */
  public Explanation explain(RuleSet rules) {
    return new Explanation(List.of(planned(rules)));
  }

  @Override
  public long uid() {
    return identity.uid().orElse(NO_UID);
  }

  @Override
  public boolean hasAllocatedMemory() {
    return jobMemory.size().isPresent();
  }

  @Override
  public List<Long> gids() {
    return identity.gids();
  }

  @Override
  public Optional<String> userName() {
    return identity.name();
  }

  @Override
  public Set<String> groupNames() {
    return identity.groupNames();
  }

  /** Its rules, on a node that lends if it can. */
  public JobSettings settings(RuleSet config) {
    JobSettings matched = config.forJob(this);
    boolean borrows =
        matched.get(Setting.BORROW_MEMORY).isPresent() && hasAllocatedMemory() && !slurmLimits;
    return matched.on(borrows ? Optional.of(ram) : Optional.empty(), true);
  }

  public Plan plan(JobSettings rules) {
    IdSet anyCpus = IdSet.parse("");
    return Planner.plan(
        new Allocation(
            jobMemory,
            new JobCores(anyCpus, anyCpus),
            new StepId.Numbered(0),
            stepMemory,
            new StepCores(anyCpus, anyCpus),
            ranks(),
            false),
        rules,
        request,
        ExistingLimits.ownTree(() -> ram));
  }

  private List<Integer> ranks() {
    return IntStream.range(0, tasks).boxed().toList();
  }

  private Explanation.Job planned(RuleSet config) {
    JobSettings rules = settings(config);
    Plan plan = plan(rules);
    List<Integer> ranks = ranks();
    List<Explanation.Level> levels = new ArrayList<>();
    levels.add(Explanation.Level.of("node", null, plan.node()));
    levels.add(Explanation.Level.of("user", null, plan.user()));
    levels.add(Explanation.Level.of("job", null, plan.effectiveJob()));
    Explanation.Level.borrowing("job", null, plan.loan().flatMap(any -> plan.job()))
        .ifPresent(levels::add);
    levels.add(Explanation.Level.of("step", null, plan.effectiveStep()));
    Explanation.Level.borrowing("step", null, plan.loan().flatMap(any -> plan.step()))
        .ifPresent(levels::add);
    levels.addAll(
        Explanation.Level.ofTasks(null, ranks, ranks.stream().map(plan::effectiveTask).toList()));
    return new Explanation.Job(
        null,
        null,
        nodeName,
        identity.uid().orElse(null),
        userName().orElse(null),
        rules.get(Setting.ENFORCE),
        levels,
        Explanation.Rule.allOf(rules),
        notes(config, rules, plan),
        plan.unmetMinimum().orElse(null));
  }

  private List<String> notes(RuleSet config, JobSettings rules, Plan plan) {
    List<String> notes = new ArrayList<>();
    plan.capNotice(jobMemory, rules, nodeName).ifPresent(notes::add);
    if (plan.onOom() != OomPolicy.PROCESS || request.onOom().isPresent()) {
      notes.add("a kill for memory ends the " + plan.onOom() + ".");
    }
    if (identity.uid().isEmpty()) {
      notes.add("this machine has no such user, so only the name and --group can match a line.");
    }
    if (!partition.isEmpty() && !config.mentions(Selector.PARTITION).isEmpty()) {
      notes.add("the job's partition is " + partition + ".");
    }
    unsaid(config, Selector.PARTITION, partition.isEmpty()).ifPresent(notes::add);
    unsaid(config, Selector.ACCOUNT, account.isEmpty()).ifPresent(notes::add);
    unsaid(config, Selector.QOS, qos.isEmpty()).ifPresent(notes::add);
    if (rules.get(Setting.BORROW_MEMORY).isPresent() && slurmLimits) {
      notes.add("nothing is lent, since Slurm limits memory here.");
    }
    plan.total()
        .ifPresent(
            total ->
                notes.add(
                    "the job's nodes may hold "
                        + total.cap().size()
                        + " together, and this node's part is "
                        + total.part()
                        + "."));
    boolean hasFactor = rules.get(Setting.REQUESTED_MEMORY_FACTOR).isPresent();
    if (hasFactor && hasAllocatedMemory()) {
      notes.add(
          "RequestedMemoryFactor has no effect where Slurm schedules memory, as it does here or is taken to without a slurm.conf.");
    }
    if (requestedMemory.isEmpty()) {
      notes.add(
          "without --mem or --mem-per-cpu, this is a job to which Slurm allocated no memory.");
    } else if (!hasAllocatedMemory()) {
      notes.add(
          "Slurm does not schedule memory here, so the request sets "
              + (hasFactor
                  ? "a limit only through RequestedMemoryFactor."
                  : "no limit without RequestedMemoryFactor."));
    } else if (slurmLimits) {
      notes.add(
          "Slurm limits memory here too, and its figure (see AllowedRAMSpace and MinRAMSpace) stands for the allocation.");
    }
    return notes;
  }

  private static Optional<String> unsaid(RuleSet config, Selector selector, boolean missing) {
    return missing && !config.mentions(selector).isEmpty()
        ? Optional.of(
            "without --"
                + selector.toString().toLowerCase(Locale.ROOT)
                + ", no line that selects by "
                + selector
                + " matches.")
        : Optional.empty();
  }
}
