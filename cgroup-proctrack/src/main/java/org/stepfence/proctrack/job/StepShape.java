package org.stepfence.proctrack.job;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import org.stepfence.api.ArrayElement;
import org.stepfence.api.Environment;
import org.stepfence.api.StepFacts;
import org.stepfence.api.StepId;
import org.stepfence.api.Task;
import org.stepfence.spi.HostList;
import org.stepfence.spi.Slurm;

/**
 * Where a step stands in its job, going by its variables and its command. The user controls both,
 * so none of this may decide what happens to another user's job.
 *
 * @param jobId the trusted id of the array element or component
 * @param tasks the step's tasks in this component, on all nodes
 * @param nodeId this node's place among the step's {@code nodeCount}
 */
public record StepShape(
    long jobId,
    Optional<ArrayElement> element,
    StepId stepId,
    int tasks,
    int localTasks,
    int nodeId,
    int nodeCount,
    Map<String, String> variables,
    List<String> commandStart) {
  /** What Open MPI 4 and 5, MPICH, Intel MPI and MVAPICH start with srun, once on each node. */
  private static final Set<String> DAEMONS =
      Set.of("orted", "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy", "pmi_proxy", "mpispawn");

  /**
   * Slurm tells only the batch step which element of an array a job is. {@code SLURM_ARRAY_*} may
   * be another job's, so the batch step tells the others in this variable, which has the job's own
   * id.
   */
  private static final String ELEMENT = "SLURM_STEPFENCE_ELEMENT";

  public static StepShape of(StepFacts hook, Slurm slurm) {
    return new StepShape(
        hook.job().id(),
        elementOf(hook, slurm.variables()),
        hook.step().id(),
        hook.step().totalTaskCount(),
        hook.step().localTaskCount(),
        hook.step().nodeId(),
        hook.step().nodeCount(),
        slurm.variables(),
        slurm.commandStart());
  }

  private static Optional<ArrayElement> elementOf(StepFacts hook, Map<String, String> variables) {
    if (hook.step().id() == StepId.Special.BATCH) {
      return hook.job().arrayElement();
    }
    return Optional.ofNullable(variables.get(ELEMENT))
        .filter(value -> value.matches(hook.job().id() + ":[0-9]{1,10}_[0-9]{1,10}"))
        .map(value -> value.split("[:_]", -1))
        .map(ids -> new ArrayElement(Long.parseLong(ids[1]), Long.parseLong(ids[2])));
  }

  /** For a task of this step. */
  public void export(Environment task) {
    if (stepId == StepId.Special.BATCH && element.isPresent()) {
      task.set(ELEMENT, jobId + ":" + jobName());
    }
  }

  /** The job's id as Slurm shows it to the user. */
  public String jobName() {
    OptionalInt component = component();
    if (component.isPresent()) {
      return leader() + "+" + component.getAsInt();
    }
    return element.map(one -> one.arrayJobId() + "_" + one.taskId()).orElse(Long.toString(jobId));
  }

  /** Whether the one task here is a launcher's daemon, whose children are the ranks. */
  public boolean isLauncherDaemon() {
    return localTasks == 1 && stepId instanceof StepId.Numbered && namesDaemon(commandStart);
  }

  /** Any word may, since a container's command or srun's options can come before the daemon. */
  public static boolean namesDaemon(List<String> command) {
    return command.stream()
        .anyMatch(word -> DAEMONS.contains(word.substring(word.lastIndexOf('/') + 1)));
  }

  /** Whether the step has other components, whose tasks are numbered on from each other's. */
  public boolean isHeterogeneous() {
    return stepId instanceof StepId.Numbered && number("SLURM_STEP_NUM_TASKS").orElse(0) > tasks;
  }

  /** How often the job has been requeued. */
  public long restartCount() {
    return number("SLURM_RESTART_COUNT").orElse(0);
  }

  /** Whether it is a batch or interactive step, which starts the job's other steps. */
  public boolean isScript() {
    return stepId == StepId.Special.BATCH || stepId == StepId.Special.INTERACTIVE;
  }

  /** Whether its srun made the allocation, which then ends with it. */
  public boolean isWholeJob() {
    return stepId instanceof StepId.Numbered && srun().startsWith("job ");
  }

  /**
   * The first word on its srun's command line that looks like a memory option, as {@code
   * NAME=VALUE=...}.
   */
  public String memoryOption() {
    return srun().substring(srun().indexOf(' ') + 1);
  }

  private String srun() {
    return variables.getOrDefault("SLURM_STEPFENCE_SRUN", "");
  }

  /** The job's nodes, in order; none if the variable is damaged. */
  public List<String> jobNodes(int most) {
    return nodesIn("SLURM_JOB_NODELIST", most);
  }

  /** Those of this component of the step. */
  public List<String> stepNodes(int most) {
    return nodesIn(
        isInHetJob() && isHeterogeneous()
            ? "SLURM_JOB_NODELIST_PACK_GROUP_" + component().getAsInt()
            : "SLURM_STEP_NODELIST",
        most);
  }

  /** Whether it is an srun's step of one component, and this node is among its nodes. */
  public boolean isPlainStepOn(String node) {
    try {
      return stepId instanceof StepId.Numbered
          && !isHeterogeneous()
          && new HostList(variables.getOrDefault("SLURM_STEP_NODELIST", "")).contains(node);
    } catch (IllegalArgumentException noHostList) {
      return false;
    }
  }

  /** Whether slurmd could take it for nothing but one node's name. */
  public static boolean isNodeName(String name) {
    return name.matches("[A-Za-z0-9][A-Za-z0-9._-]{0,63}");
  }

  public boolean isInHetJob() {
    return component().isPresent();
  }

  /** The job that has the batch script, if there is one. */
  public long leader() {
    return isInHetJob() ? idOfComponent(0).orElse(jobId) : jobId;
  }

  /** The node of the step that ran this step's srun, which is most often the batch script. */
  public Optional<String> launchingNode() {
    return nodesIn("SLURMD_NODENAME", 1).stream().findFirst();
  }

  /** The first node of this component of the step. */
  public Optional<String> firstNode() {
    return stepNodes(1).stream().findFirst();
  }

  private List<String> nodesIn(String variable, int most) {
    try {
      List<String> names = new HostList(variables.getOrDefault(variable, "")).names(most);
      return names.stream().allMatch(StepShape::isNodeName) ? names : List.of();
    } catch (IllegalArgumentException noHostList) {
      return List.of();
    }
  }

  // A job that was submitted from a heterogeneous one inherits these, but is not among them.
  private OptionalInt component() {
    for (int place = 0; idOfComponent(place).isPresent(); place++) {
      if (idOfComponent(place).getAsLong() == jobId) {
        return OptionalInt.of(place);
      }
    }
    return OptionalInt.empty();
  }

  // srun sets only the older name.
  private OptionalLong idOfComponent(int place) {
    OptionalLong id = number("SLURM_JOB_ID_PACK_GROUP_" + place);
    return id.isPresent() ? id : number("SLURM_JOB_ID_HET_GROUP_" + place);
  }

  /** A variable that holds a number of up to 32 bits. */
  public OptionalLong number(String variable) {
    String value = variables.get(variable);
    try {
      return value == null
          ? OptionalLong.empty()
          : OptionalLong.of(Integer.toUnsignedLong(Integer.parseUnsignedInt(value)));
    } catch (NumberFormatException e) {
      return OptionalLong.empty();
    }
  }

  /** Numbers a step's tasks as {@code SLURM_PROCID} does, across the components of the step. */
  public static final class Ranks {

    private final Slurm slurm;
    private volatile OptionalInt first;

    public Ranks(StepShape shape, Slurm slurm) {

      this.slurm = slurm;
      this.first = shape.isHeterogeneous() ? OptionalInt.empty() : OptionalInt.of(0);
    }

    /** Makes the ranks exact before any task has started, at the cost of asking the controller. */
    public void settle() {
      if (first.isEmpty()) {
        first = OptionalInt.of(slurm.firstRank());
      }
    }

    /** Exact once a task has started. Until then, it may count from the start of the component. */
    public int of(Task task) {
      if (first.isEmpty()) {
        first = slurm.knownFirstRank();
      }
      return first.orElse(0) + task.globalId();
    }

    /** As {@link #of}, by local id, without asking the shim. */
    public List<Integer> soFar(List<Task> tasks) {
      return tasks.stream().map(task -> first.orElse(0) + task.globalId()).toList();
    }
  }
}
