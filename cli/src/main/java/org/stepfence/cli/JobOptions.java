package org.stepfence.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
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
import picocli.CommandLine.Option;

/** The options with which {@code explain} describes a job. */
final class JobOptions {
  private static final int MOST_TASKS = 65_535;
  private static final int MOST_CPUS = 100_000_000;

  @Option(
      names = {"-u", "--user"},
      paramLabel = "USER",
      description = "The job's user, by name or uid (default: you).")
  private @Nullable String user;

  @Option(
      names = {"-g", "--group"},
      split = ",",
      paramLabel = "GROUP",
      description = "The job's groups, by name or gid (default: the user's).")
  private List<String> groups = new ArrayList<>();

  @Option(
      names = {"-p", "--partition"},
      paramLabel = "NAME",
      description = "The job's partition (default: slurm.conf's).")
  private @Nullable String partition;

  @Option(
      names = {"-A", "--account"},
      paramLabel = "NAME",
      description = "The job's account.")
  private @Nullable String account;

  @Option(
      names = {"-q", "--qos"},
      paramLabel = "NAME",
      description = "The job's QOS.")
  private @Nullable String qos;

  @Option(names = "--node", paramLabel = "NAME", description = Main.NODE_HELP)
  private @Nullable String node;

  @Option(
      names = "--ram",
      paramLabel = "SIZE",
      description = "The node's memory, for a cap in percent (default: this machine's).")
  private @Nullable Size ram;

  @Option(
      names = "--mem",
      paramLabel = "SIZE",
      description = "The memory that the job asks for on the node (default: none).")
  private @Nullable Size memory;

  @Option(
      names = "--mem-per-cpu",
      paramLabel = "SIZE",
      description = "The same, for each of its CPUs.")
  private @Nullable Size memoryPerCpu;

  @Option(
      names = "--step-mem",
      paramLabel = "SIZE",
      description = "The memory of the step (default: the job's).")
  private @Nullable Size stepMemory;

  @Option(
      names = "--cpus",
      paramLabel = "COUNT",
      description = "The job's CPUs on the node (default: one for each task).")
  private @Nullable Integer cpus;

  @Option(
      names = "--total-cpus",
      paramLabel = "COUNT",
      description = "The job's CPUs on all nodes (default: those on this one).")
  private @Nullable Integer totalCpus;

  @Option(
      names = {"-n", "--ntasks"},
      paramLabel = "COUNT",
      description = "The step's tasks on the node (default: 1).")
  private int tasks = 1;

  @Option(
      names = "--fence-task-mem",
      paramLabel = "SIZES|share|none",
      description = "The limit for each task, as for srun.")
  private @Nullable TaskMemory taskMemory;

  @Option(
      names = "--fence-min-task-mem",
      paramLabel = "SIZE",
      description = "The least that each task needs, as for srun.")
  private @Nullable Size minTaskMemory;

  @Option(
      names = "--fence-oom",
      paramLabel = "WHAT",
      description = "What ends at a kill for memory: ${COMPLETION-CANDIDATES}.")
  private @Nullable OomPolicy onOom;

  Description describe(CommandContext here, SlurmFiles slurm) {
    Converters.requireRange("--ntasks", tasks, 1, MOST_TASKS);
    int onNode = Objects.requireNonNullElse(cpus, tasks);
    Converters.requireRange("--cpus", onNode, 1, MOST_TASKS);
    int total = Objects.requireNonNullElse(totalCpus, onNode);
    Converters.requireRange("--total-cpus", total, onNode, MOST_CPUS);
    Optional<Size> forJob = jobMemory(onNode);
    Optional<Size> forStep = allocated("--step-mem", stepMemory).or(() -> forJob);
    boolean scheduled = slurm.schedulesMemory();
    return new Description(
        node == null ? here.node().names(slurm.conf()::nodesOn).get(0) : node,
        identity(here.accounts(), Objects.requireNonNullElse(user, Long.toString(here.uid()))),
        Optional.ofNullable(partition).or(slurm.conf()::defaultPartition).orElse(""),
        Optional.ofNullable(account),
        Optional.ofNullable(qos),
        new Slurm.Cpus(onNode, total),
        forJob,
        new JobMemory(forJob.filter(size -> scheduled)),
        new StepMemory(forStep.filter(size -> scheduled)),
        tasks,
        new Request(
            Optional.ofNullable(taskMemory),
            Optional.ofNullable(minTaskMemory),
            Optional.ofNullable(onOom),
            Optional.empty(),
            Optional.empty(),
            List.of()),
        ram == null ? here.node().ram() : ram,
        slurm.placement().constrainsMemory());
  }

  private Optional<Size> jobMemory(int onNode) {
    if (memory != null && memoryPerCpu != null) {
      throw new CommandException(Exit.USAGE, "cannot use both --mem and --mem-per-cpu; give one");
    }
    return allocated("--mem-per-cpu", memoryPerCpu)
        .map(each -> new Size((long) Math.min(Size.LARGEST, (double) each.bytes() * onNode)))
        .or(() -> allocated("--mem", memory));
  }

  // To srun, 0 means all that the node offers, which only the controller knows.
  private static Optional<Size> allocated(String option, @Nullable Size size) {
    if (size != null && size.mebibytes() == 0) {
      throw new CommandException(
          Exit.USAGE,
          "cannot use "
              + option
              + " below 1 MiB: give the amount that Slurm would allocate, or leave the option out for none");
    }
    return Optional.ofNullable(size);
  }

  /** With no groups given, they are the user's own. */
  private Description.Identity identity(Accounts accounts, String user) {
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
