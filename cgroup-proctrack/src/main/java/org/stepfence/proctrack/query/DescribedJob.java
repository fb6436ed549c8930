package org.stepfence.proctrack.query;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobCores;
import org.stepfence.api.StepCores;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.config.JobSettings;
import org.stepfence.proctrack.config.RuleSet;
import org.stepfence.proctrack.config.Selector;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.OomPolicy;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.plan.Planner;
import org.stepfence.proctrack.plan.Planner.Allocation;
import org.stepfence.proctrack.plan.Planner.ExistingLimits;

/** Plans a described job as a launch would. */
final class DescribedJob {
  private DescribedJob() {}

  static Explanation.Job explain(Description job, RuleSet config) {
    JobSettings rules = config.forJob(job);
    List<Integer> ranks = IntStream.range(0, job.tasks()).boxed().toList();
    IdSet anyCpus = IdSet.parse("");
    Plan plan =
        Planner.plan(
            new Allocation(
                job.jobMemory(),
                new JobCores(anyCpus, anyCpus),
                new StepId.Numbered(0),
                job.stepMemory(),
                new StepCores(anyCpus, anyCpus),
                ranks,
                false),
            rules,
            job.request(),
            ExistingLimits.ownTree(job::ram));
    List<Explanation.Level> levels = new ArrayList<>();
    levels.add(Explanation.Level.of("node", null, plan.node()));
    levels.add(Explanation.Level.of("user", null, plan.user()));
    levels.add(Explanation.Level.of("job", null, plan.job()));
    levels.add(Explanation.Level.of("step", null, plan.step()));
    levels.addAll(Explanation.Level.ofTasks(null, ranks, plan.tasks()));
    return new Explanation.Job(
        null,
        null,
        job.nodeName(),
        job.identity().uid().orElse(null),
        job.userName().orElse(null),
        rules.get(Setting.ENFORCE),
        levels,
        Explanation.Rule.allOf(rules),
        notes(job, config, rules, plan),
        plan.unmetMinimum().orElse(null));
  }

  private static List<String> notes(Description job, RuleSet config, JobSettings rules, Plan plan) {
    List<String> notes = new ArrayList<>();
    plan.capNotice(job.jobMemory(), rules, job.nodeName()).ifPresent(notes::add);
    if (plan.onOom() != OomPolicy.PROCESS || job.request().onOom().isPresent()) {
      notes.add("a kill for memory ends the " + plan.onOom() + ".");
    }
    if (job.identity().uid().isEmpty()) {
      notes.add("this machine has no such user, so only the name and --group can match a line.");
    }
    if (!job.partition().isEmpty() && !config.mentions(Selector.PARTITION).isEmpty()) {
      notes.add("the job's partition is " + job.partition() + ".");
    }
    unsaid(config, Selector.PARTITION, job.partition().isEmpty()).ifPresent(notes::add);
    unsaid(config, Selector.ACCOUNT, job.account().isEmpty()).ifPresent(notes::add);
    unsaid(config, Selector.QOS, job.qos().isEmpty()).ifPresent(notes::add);
    boolean hasFactor = rules.get(Setting.REQUESTED_MEMORY_FACTOR).isPresent();
    if (hasFactor && job.hasAllocatedMemory()) {
      notes.add(
          "RequestedMemoryFactor has no effect where Slurm schedules memory, as it does here or is taken to without a slurm.conf.");
    }
    if (job.requestedMemory().isEmpty()) {
      notes.add(
          "without --mem or --mem-per-cpu, this is a job to which Slurm allocated no memory.");
    } else if (!job.hasAllocatedMemory()) {
      notes.add(
          "Slurm does not schedule memory here, so the request sets "
              + (hasFactor
                  ? "a limit only through RequestedMemoryFactor."
                  : "no limit without RequestedMemoryFactor."));
    } else if (job.slurmLimits()) {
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
