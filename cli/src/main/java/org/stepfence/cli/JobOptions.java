package org.stepfence.cli;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.stepfence.api.JobMemory;
import org.stepfence.api.Size;
import org.stepfence.api.StepMemory;
import org.stepfence.cli.check.Accounts;
import org.stepfence.cli.slurm.SlurmFiles;
import org.stepfence.proctrack.config.Setting.OomPolicy;
import org.stepfence.proctrack.config.Setting.TaskMemory;
import org.stepfence.proctrack.plan.Request;
import org.stepfence.proctrack.query.Description;
import org.stepfence.spi.Slurm;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The options with which {@code explain} describes a job. */
final class JobOptions extends Options {
  private static final int MOST_TASKS = 65_535;
  private static final int MOST_CPUS = 100_000_000;

  private final Value<String> user =
      option(String.class, "-u --user", "USER", "The job's user, by name or uid (default: you).");
  private final Value<List<String>> groups =
      list(
          String.class,
          "-g --group",
          "GROUP",
          "The job's groups, by name or gid (default: the user's).");
  private final Value<String> partition =
      option(
          String.class, "-p --partition", "NAME", "The job's partition (default: slurm.conf's).");
  private final Value<String> account =
      option(String.class, "-A --account", "NAME", "The job's account.");
  private final Value<String> qos = option(String.class, "-q --qos", "NAME", "The job's QOS.");
  private final Value<String> node = option(String.class, "--node", "NAME", NODE_HELP);
  private final Value<Size> ram =
      size("--ram", "The node's memory, for a cap in percent (default: this machine's).");
  private final Value<Size> memory =
      size("--mem", "The memory that the job asks for on the node (default: none).");
  private final Value<Size> memoryPerCpu = size("--mem-per-cpu", "The same, for each of its CPUs.");
  private final Value<Size> stepMemory =
      size("--step-mem", "The memory of the step (default: the job's).");
  private final Value<Integer> cpus =
      count("--cpus", "The job's CPUs on the node (default: one for each task).");
  private final Value<Integer> totalCpus =
      count("--total-cpus", "The job's CPUs on all nodes (default: those on this one).");
  private final Value<Integer> tasks =
      count("-n --ntasks", "The step's tasks on the node (default: 1).");
  private final Value<TaskMemory> taskMemory =
      option(
          TaskMemory.class,
          "--fence-task-mem",
          "SIZES|share|none",
          "The limit for each task, as for srun.");
  private final Value<Size> minTaskMemory =
      size("--fence-min-task-mem", "The least that each task needs, as for srun.");
  private final Value<OomPolicy> onOom =
      option(
          OomPolicy.class,
          "--fence-oom",
          "WHAT",
          "What ends at a kill for memory: ${COMPLETION-CANDIDATES}.");

  JobOptions(CommandSpec command) {
    for (OptionSpec option : spec.options()) {
      command.addOption(option);
    }
  }

  private Value<Size> size(String names, String help) {
    return option(Size.class, names, "SIZE", help);
  }

  private Value<Integer> count(String names, String help) {
    return option(Integer.class, names, "COUNT", help);
  }

  Description describe(CommandContext here, SlurmFiles slurm) {
    int taskCount = inRange("--ntasks", tasks.orElse(1), 1, MOST_TASKS);
    int onNode = inRange("--cpus", cpus.orElse(taskCount), 1, MOST_TASKS);
    int total = inRange("--total-cpus", totalCpus.orElse(onNode), onNode, MOST_CPUS);
    require(
        !memory.isGiven() || !memoryPerCpu.isGiven(),
        "cannot use both --mem and --mem-per-cpu; give one");
    Optional<Size> forJob =
        allocated("--mem-per-cpu", memoryPerCpu)
            .map(each -> new Size((long) Math.min(Size.LARGEST, (double) each.bytes() * onNode)))
            .or(() -> allocated("--mem", memory));
    Optional<Size> forStep = allocated("--step-mem", stepMemory).or(() -> forJob);
    boolean scheduled = slurm.schedulesMemory();
    return new Description(
        node.get().orElseGet(() -> here.node().names(slurm.conf()::nodesOn).get(0)),
        identity(here.accounts(), user.orElse(Long.toString(here.uid())), groups.orElse(List.of())),
        partition.get().or(slurm.conf()::defaultPartition).orElse(""),
        account.get(),
        qos.get(),
        new Slurm.Cpus(onNode, total),
        forJob,
        new JobMemory(forJob.filter(size -> scheduled)),
        new StepMemory(forStep.filter(size -> scheduled)),
        taskCount,
        new Request(
            taskMemory.get(),
            minTaskMemory.get(),
            onOom.get(),
            Optional.empty(),
            Optional.empty(),
            List.of()),
        ram.get().orElseGet(here.node()::ram),
        slurm.placement().constrainsMemory());
  }

  // To srun, 0 means all that the node offers, which only the controller knows.
  private static Optional<Size> allocated(String option, Value<Size> size) {
    require(
        size.get().filter(given -> given.mebibytes() == 0).isEmpty(),
        "cannot use "
            + option
            + " below 1 MiB: give the amount that Slurm would allocate, or leave the option out for none");
    return size.get();
  }

  /** With no groups given, they are the user's own. */
  static Description.Identity identity(Accounts accounts, String user, List<String> groups) {
    Optional<Long> uid = accounts.uid(user);
    Optional<String> name =
        uid.isPresent() && user.matches("[0-9]+")
            ? accounts.userName(uid.get())
            : Optional.of(user);
    List<Long> gids =
        groups.isEmpty()
            ? name.map(accounts::gids).orElse(List.of())
            : groups.stream().flatMap(group -> accounts.gid(group).stream()).toList();
    Set<String> names = new TreeSet<>(groups);
    gids.forEach(gid -> accounts.groupName(gid).ifPresent(names::add));
    return new Description.Identity(uid, name, gids, names);
  }
}
